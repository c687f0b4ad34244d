// libFuzzer's target for NNEF's text: any bytes are read, planned and run, or refused with an
// Error. What follows a zero byte is graph.quant.
#include "api/loaded_model.h"
#include "formats/nnef/reader.h"
#include "formats/nnef/tensor_file.h"
#include "small_run.h"

namespace keener {
namespace {

void load_and_run(std::string_view text) {
  const auto file = [](std::string_view bytes) {
    return std::make_shared<const std::string>(bytes);
  };
  const std::size_t end = std::min(text.find('\0'), text.size());
  const nnef::Files files{
      {"graph.nnef", file(text.substr(0, end))},
      {"graph.quant", file(text.substr(std::min(end + 1, text.size())))},
      {"w.dat", file(nnef::tensor_file_of(Tensor::from<float>({2, 2}, {1, -2, 3, 0})))},
      {"q.dat",
       file(nnef::tensor_file_of(Tensor::from<std::int8_t>({2, 2}, {1, -2, 3, 0}), true))}};
  const AllocationLimit limit(fuzz::memory_limit);
  const LoadedModel model(nnef::read(*nnef::container_of(files, "")).model,
                          {.threads = 1, .memory_limit = fuzz::memory_limit}, &Device::best_guess);
  if (const std::optional<Feeds> feeds = fuzz::small_feeds(model.inputs(), 1)) {
    std::ignore = model.run(*feeds, {}, fuzz::after_some_steps());
  }
}

}  // namespace
}  // namespace keener

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    keener::load_and_run({data, size});
  } catch (const keener::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is no finding
  }
  return 0;
}
