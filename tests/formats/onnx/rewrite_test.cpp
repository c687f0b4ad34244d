#include "formats/onnx/rewrite.h"

#include <protozero/pbf_writer.hpp>

#include "base/file.h"
#include "base/scratch.h"
#include "formats/model_file.h"
#include "formats/onnx/messages.h"

namespace keener::onnx {
namespace {

// The numbers are onnx.proto's.

std::string field(uint32_t number, const std::string& bytes) {
  std::string encoded;
  protozero::pbf_writer(encoded).add_bytes(number, bytes);
  return encoded;
}

std::string entry(uint32_t number, const std::string& key, const std::string& value) {
  return field(number, field(1, key) + field(2, value));
}

std::string external_tensor(const std::string& location) {
  const std::string is_external = "\x70\x01";
  return field(8, "w") + entry(13, "location", location) + entry(13, "offset", "0") + is_external;
}

/// `bytes` inside fields with these numbers, the outermost first, each beside an unknown one.
std::string within(const std::vector<uint32_t>& path, std::string bytes) {
  for (std::size_t i = path.size(); i-- > 0;) bytes = field(path[i], bytes) + field(999, "unknown");
  return bytes;
}

std::string rewritten(const std::string& model, const std::string& suffix = "") {
  const auto relocate = [&](std::string_view location) { return std::string(location) + suffix; };
  return rewrite(model, {"key", "new"}, relocate).joined();
}

const std::string new_entry = entry(14, "key", "new");

TEST(Rewrite, ReplacesOnlyTheOneProperty) {
  const std::string graph = within({7, 5}, external_tensor("data"));
  const std::string old = entry(14, "key", "old");
  const std::string other = entry(14, "author", "key");
  EXPECT_EQ(rewritten(old + graph + other + old), graph + other + new_entry);
}

TEST(Rewrite, RelocatesTensorsWhereverTheyAre) {
  // Long enough that every length around it takes another byte.
  const std::string suffix(200, 'x');
  const std::vector<std::vector<uint32_t>> paths{{7, 5},
                                                 {7, 15, 1},
                                                 {7, 1, 5, 5},
                                                 {7, 1, 5, 10},
                                                 {7, 1, 5, 22, 2},
                                                 {7, 1, 5, 23, 1},
                                                 {7, 1, 5, 6, 1, 5, 11, 5},
                                                 {25, 7, 5, 5},
                                                 {25, 11, 5},
                                                 {20, 1, 5},
                                                 {20, 2, 5}};
  for (const auto& path : paths) {
    EXPECT_EQ(rewritten(within(path, external_tensor("data")), suffix),
              within(path, external_tensor("data" + suffix)) + new_entry);
  }
  const std::string left_over = within({7, 5}, entry(13, "location", "data"));
  EXPECT_EQ(rewritten(left_over, suffix), left_over + new_entry);
}

TEST(Rewrite, GoesAsDeepAsTheReader) {
  const auto model = [](const std::string& location) {
    std::string graph = within({1, 5, 22, 1}, external_tensor(location));
    for (int depth = 0; depth < max_nesting; ++depth) graph = within({1, 5, 6}, graph);
    return field(7, graph);
  };
  EXPECT_EQ(rewritten(model("data"), "2"), model("data2") + new_entry);
}

TEST(Rewrite, RefusesDamageAndEndlessNesting) {
  std::string graph;
  for (int depth = 0; depth < 2 * max_nesting; ++depth) graph = within({1, 5, 6}, graph);
  EXPECT_THAT([&] { rewritten(field(7, graph)); }, refuses(Error::Kind::invalid_model, "deeply"));
  EXPECT_THAT([&] { rewritten(field(7, graph).substr(0, 20)); },
              refuses(Error::Kind::invalid_model, "truncated"));
}

TEST(CopyModel, AFailureLeavesNoFile) {
  const ScratchFolder from;
  const ScratchFolder to;
  const auto model = from.write("model.onnx", within({7, 5}, external_tensor("sub/here")) +
                                                  within({7, 5}, external_tensor("absent")));
  from.write("sub/here", "weights");
  const auto copy = [&] { copy_model_with(model, to.path() / "copy.onnx", {"key", "new"}); };
  EXPECT_THAT(copy, refuses(Error::Kind::file, "absent"));
  EXPECT_TRUE(std::filesystem::is_empty(to.path()));

  from.write("absent", "more");
  copy();
  EXPECT_EQ(read_file(to.path() / "here"), "weights");
  EXPECT_EQ(read_file(to.path() / "copy.onnx"), within({7, 5}, external_tensor("here")) +
                                                    within({7, 5}, external_tensor("absent")) +
                                                    new_entry);
}

}  // namespace
}  // namespace keener::onnx
