#include "profile/verdict.h"

#include <gmock/gmock.h>

#include "runtime/work.h"

namespace keener::profile {
namespace {

using testing::ElementsAre;

std::vector<std::string> names_for(Summary summary, const Recording& recording = {}) {
  summary.duration_ms = 1000;
  std::vector<std::string> names;
  for (const Verdict& verdict : verdicts_on(recording, summary, {"-- job", "result"}))
    names.push_back(verdict.name);
  return names;
}

Row step_at(double compute, double memory, bool is_untuned = false) {
  return {.total_ms = 100,
          .is_untuned = is_untuned,
          .compute_roof_share = compute,
          .memory_roof_share = memory};
}

TEST(Verdicts, OnStepsFollowTheNearerRoof) {
  EXPECT_THAT(names_for({.steps = {step_at(0.8, 0.1)}}), ElementsAre("compute-bound"));
  EXPECT_THAT(names_for({.steps = {step_at(0.1, 0.7, true)}}),
              ElementsAre("memory-bound", "untuned"));
  EXPECT_THAT(names_for({.steps = {step_at(0.2, 0.1, true)}}),
              ElementsAre("untuned", "compute-bound"));
  EXPECT_THAT(names_for({.steps = {step_at(0.8, 0.1), {.total_ms = 50, .fell_back = true}}}),
              ElementsAre("fallen back to the CPU", "compute-bound"));
}

TEST(Verdicts, OnThreadsTellAQuotaFromACrowd) {
  Summary summary{.threads = {{.running_ms = 400, .waiting_ms = 600}}};
  EXPECT_THAT(names_for(summary), ElementsAre("host-bound"));
  summary.throttling = {"group", 10, 9, 590};
  EXPECT_THAT(names_for(summary), ElementsAre("throttled"));
  EXPECT_THAT(names_for({.threads = {{.running_ms = 900, .waiting_ms = 50}}}),
              ElementsAre("compute-bound"));
  EXPECT_THAT(names_for({.threads = {{.running_ms = 2, .waiting_ms = 5}}}), ElementsAre("idle"));
  EXPECT_THAT(names_for({}), ElementsAre("idle"));
}

TEST(Verdicts, OnCountersNeedADeviceThatIsInUse) {
  const auto names_at = [](double busy, double memory) {
    Recording recording;
    recording.readings.add({"gpu", "busy", "%", false, Metric::Role::busy}, {0, 1}, busy);
    recording.readings.add({"gpu", "memory", "%", false, Metric::Role::memory_busy}, {0, 1},
                           memory);
    return names_for({.threads = {{.running_ms = 990}}}, recording);
  };
  EXPECT_THAT(names_at(95, 20), ElementsAre("compute-bound"));
  EXPECT_THAT(names_at(95, 80), ElementsAre("memory-bound"));
  EXPECT_THAT(names_at(20, 5), ElementsAre("host-bound"));
  EXPECT_THAT(names_at(0, 0), ElementsAre("compute-bound"));
}

TEST(Work, CountsTheProductsThatAreReallyDone) {
  const auto floats = [](const Shape& shape) {
    return Operand{DataType::float32, Layout::dense(shape)};
  };
  const Workload convolution{
      "Conv", {}, {floats({1, 4, 10, 10}), floats({6, 4, 3, 3}), {}}, {floats({1, 6, 8, 8})}};
  EXPECT_EQ(work_of(convolution, {}).operations, 2 * 384 * 36);
  EXPECT_EQ(work_of(convolution, {Algorithm::winograd4}).operations, 2 * 384 * 9);
  EXPECT_EQ(work_of(convolution, {}).bytes, 4 * (400 + 216 + 384));
  const Workload look_up{"Gather", {}, {floats({1000, 8}), floats({2})}, {floats({2, 8})}};
  EXPECT_EQ(work_of(look_up, {}).bytes, 4 * (16 + 2 + 16));
}

}  // namespace
}  // namespace keener::profile
