#include "api/inspect.h"

#include <set>

#include "base/scratch.h"
#include "formats/onnx/draft_file.h"

namespace keener {
namespace {

TEST(TimeSteps, AreTheFirstRunsWhereChanceDecidesThem) {
  // Half of the runs pick nothing, and have no steps after NonZero.
  const onnx::Draft draft{
      .graph = {.nodes = {{"RandomUniform", {}, {"chance"}, {{"shape", Integers{1}}}},
                          {"Round", {"chance"}, {"coin"}},
                          {"NonZero", {"coin"}, {"picked"}},
                          {"Gather", {"chance", "picked"}, {"y"}}},
                .outputs = {{"y"}}},
      .ir_version = 8,
      .opset = 17};
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path() / "coin.onnx";
  onnx::write_draft(draft, path);

  std::set<std::size_t> lengths;
  for (int trial = 0; trial < 40; ++trial) {
    const std::vector<StepReport> steps = time_steps(path, {}, {}, 1);
    EXPECT_EQ(steps.at(0).op, "RandomUniform");
    for (const StepReport& step : steps) EXPECT_GT(step.milliseconds, 0) << step.op;
    lengths.insert(steps.size());
  }
  EXPECT_EQ(lengths.size(), 2);
}

}  // namespace
}  // namespace keener
