// libFuzzer's target for ONNX: any bytes are read, planned and run, or refused with an Error.
#include "small_run.h"

namespace keener {
namespace {

void load_and_run(std::span<const std::byte> bytes) {
  const Session session =
      Session::from_bytes(bytes, {.threads = 1, .memory_limit = fuzz::memory_limit});
  const auto open_size = static_cast<std::int64_t>(bytes.size() % 5);
  if (const std::optional<Feeds> feeds = fuzz::small_feeds(session.inputs(), open_size)) {
    std::ignore = session.run(*feeds, fuzz::after_some_steps());
  }
}

}  // namespace
}  // namespace keener

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, std::size_t size) {
  try {
    keener::load_and_run({data, size});
  } catch (const keener::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is no finding
  }
  return 0;
}
