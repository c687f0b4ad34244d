#include "formats/onnx/draft.h"

#include "api/loaded_model.h"
#include "base/file.h"
#include "base/scratch.h"
#include "formats/onnx/draft_file.h"

namespace keener::onnx {
namespace {

using testing::ElementsAre;
namespace fs = std::filesystem;

std::vector<float> logits_of(const LoadedModel& model) {
  std::vector<float> pixels(28 * 28);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<float>(i % 29) / 29;
  const Tensor logits = model.run({{"image", Tensor::from({1, 1, 28, 28}, pixels)}}).front();
  return {logits.values<float>().begin(), logits.values<float>().end()};
}

std::vector<float> logits_of(const fs::path& path) {
  return logits_of(LoadedModel::open(path, {}));
}

TEST(Draft, GivesTheSameBitsWhenSavedOrLent) {
  const ScratchFolder folder;
  const fs::path copy = folder.path() / "copy.onnx";
  const Draft draft = read_draft(FASHION_MODEL).draft;
  const std::size_t bytes = write_draft(draft, copy);
  EXPECT_EQ(bytes, fs::file_size(copy));
  EXPECT_FALSE(fs::exists(data_file_for(copy)));
  EXPECT_EQ(logits_of(copy), logits_of(FASHION_MODEL));
  EXPECT_EQ(logits_of(LoadedModel(LentDraft(draft).read(), {})), logits_of(FASHION_MODEL));
}

TEST(Draft, PutsWeightsBesideAModelThatWouldBeTooLarge) {
  constexpr std::size_t limit = 50'000;
  const ScratchFolder folder;
  const fs::path copy = folder.path() / "copy.onnx";
  const std::size_t bytes = write_draft(read_draft(FASHION_MODEL).draft, copy, limit);
  EXPECT_LE(fs::file_size(copy), limit);
  EXPECT_EQ(bytes, fs::file_size(copy) + fs::file_size(data_file_for(copy)));
  EXPECT_EQ(logits_of(copy), logits_of(FASHION_MODEL));
  EXPECT_THAT(read_draft(copy).sources, ElementsAre(copy, fs::canonical(data_file_for(copy))));
}

TEST(Draft, LeavesNoWeightsBehindIfTheModelCannotBeWritten) {
  const ScratchFolder folder;
  const fs::path taken = folder.write("taken/file", "").parent_path();
  EXPECT_THAT([&] { write_draft(read_draft(FASHION_MODEL).draft, taken, 50'000); },
              refuses(Error::Kind::file, "taken"));
  EXPECT_FALSE(fs::exists(data_file_for(taken)));
}

TEST(Draft, KeepsOlderWeightsIfTheModelCannotBeWritten) {
  const ScratchFolder folder;
  const fs::path taken = folder.write("taken/file", "").parent_path();
  const fs::path older = folder.write("taken.data", "older weights");
  EXPECT_THAT([&] { write_draft(read_draft(FASHION_MODEL).draft, taken, 50'000); },
              refuses(Error::Kind::file, "taken"));
  EXPECT_EQ(read_file(older), "older weights");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator()), 2);
}

TEST(Draft, PruningKeepsWhatBodiesRead) {
  DraftGraph branch{.nodes = {{"Neg", {"captured"}, {"inner"}}}, .outputs = {{"inner"}}};
  DraftGraph graph{.nodes = {{"Abs", {"used"}, {"captured"}},
                             {"Abs", {"unused"}, {"dead"}},
                             {.op = "If", .outputs = {"y"}, .bodies = {{"then_branch", branch}}}},
                   .constants = {{"used", Tensor()}, {"unused", Tensor()}},
                   .outputs = {{"y"}}};
  prune(graph);
  EXPECT_EQ(graph.nodes.size(), 2);
  EXPECT_THAT(graph.constants, ElementsAre(testing::Key("used")));

  FreshNames fresh(graph);
  EXPECT_EQ(fresh("inner"), "inner_1");
  EXPECT_EQ(fresh("inner"), "inner_2");
  EXPECT_EQ(fresh("dead"), "dead");
}

}  // namespace
}  // namespace keener::onnx
