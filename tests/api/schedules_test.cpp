// Models take their schedules from the bank and from their own metadata.
#include <algorithm>

#include "api/inspect.h"
#include "api/loaded_model.h"
#include "bank/bank.h"
#include "bank/tuned_model.h"
#include "base/file.h"
#include "base/scratch.h"

namespace keener {
namespace {

namespace fs = std::filesystem;
using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;

std::shared_ptr<const Plan> plan_of(const LoadedModel& loaded) {
  return loaded.model().first_plan(*loaded.likely_inputs());
}

/// Has a record with another legal schedule for the first step of the demo's model.
class Schedules : public testing::Test {
 protected:
  void SetUp() override {
    const LoadedModel loaded = LoadedModel::open(FASHION_MODEL, options);
    const Device& device = loaded.model().device();
    const auto plan = plan_of(loaded);
    const PlannedStep& step = plan->steps.at(0);
    guess = step.schedule;
    tuned = device.neighbours(step.workload, guess).at(0);
    record = {device.target(), workload_key(step.workload), encode_schedule(tuned)};
  }

  [[nodiscard]] Schedule first_schedule(const fs::path& model,
                                        const ScheduleChoice& choose = {}) const {
    return plan_of(LoadedModel::open(model, options, choose))->steps.at(0).schedule;
  }

  ScratchFolder scratch;
  Options options{.bank = scratch.path() / "bank"};
  fs::path output = scratch.path() / "tuned.onnx";
  Schedule guess;
  Schedule tuned;
  Record record;
};

TEST_F(Schedules, ComeFromTheBankUnlessTheCallerChooses) {
  EXPECT_FALSE(fs::exists(options.bank));
  Bank(options.bank).merge({{record}});
  EXPECT_EQ(first_schedule(FASHION_MODEL), tuned);
  EXPECT_EQ(first_schedule(FASHION_MODEL, &Device::best_guess), guess);
}

TEST_F(Schedules, LoadingLeavesTheBankClosed) {
  Bank(options.bank).merge({{record}});
  const Session session(FASHION_MODEL, options);
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    EXPECT_NE(fs::read_symlink(entry).parent_path(), options.bank);
  }
}

TEST_F(Schedules, ComeFromTheModelInAFileOrInMemory) {
  write_tuned_model(FASHION_MODEL, output, {{record}});
  EXPECT_EQ(first_schedule(output), tuned);
  const std::string bytes = read_file(output);
  EXPECT_TRUE(bytes.starts_with(read_file(FASHION_MODEL)));
  EXPECT_EQ(plan_of(LoadedModel(read_model_bytes(bytes), options))->steps.at(0).schedule, tuned);
  EXPECT_THAT(records_in(Session(output, options).metadata()), ElementsAre(record));
  EXPECT_EQ(inspect_model(output, options).steps.at(0).origin, Origin::model);
}

TEST_F(Schedules, TuningAModelAgainKeepsItsOtherRecords) {
  Record other_target = record;
  other_target.target.fingerprint = "~ sorts last";
  Record other_workload = record;
  other_workload.workload = "~ sorts last";
  write_tuned_model(FASHION_MODEL, output, {{other_target, record, other_workload}});
  record.schedule = encode_schedule(guess);
  write_tuned_model(output, output, {{record}});

  EXPECT_THAT(records_in(read_metadata(output)), ElementsAre(record, other_workload, other_target));
  const std::string bytes = read_file(output);
  write_tuned_model(output, output, {});
  EXPECT_TRUE(read_file(output) == bytes);
}

TEST_F(Schedules, OneThatSpansOperatorsChangesTheSteps) {
  const LoadedModel untuned = LoadedModel::open(FASHION_MODEL, options);
  const auto plan = plan_of(untuned);
  const Decision& decision = plan->decisions.at(0);
  Schedule other = decision.schedule;
  other.joins ^= 1;
  Bank(options.bank)
      .merge({{{record.target, workload_key(decision.workload), encode_schedule(other)}}});

  const ModelReport report = inspect_model(FASHION_MODEL, options);
  EXPECT_THAT(report.subgraphs,
              ElementsAre(FieldsAre("Fusion", _, schedule_text(other), Origin::bank),
                          FieldsAre("Fusion", _, _, Origin::best_guess)));
  EXPECT_NE(report.steps.size(), plan->steps.size());
}

TEST_F(Schedules, AnIllegalOneGivesWayToTheBestGuess) {
  record.schedule = "slices block_rows=3";
  Bank(options.bank).merge({{record}});
  write_tuned_model(FASHION_MODEL, output, {{record}});
  EXPECT_EQ(first_schedule(FASHION_MODEL), guess);
  EXPECT_EQ(first_schedule(output), guess);
  const ModelReport report = inspect_model(FASHION_MODEL, options);
  EXPECT_EQ(report.steps.at(0).origin, Origin::best_guess);
  EXPECT_THAT(
      report.schedules.passed_over,
      ElementsAre(FieldsAre(Origin::bank, PassedOver::Reason::illegal, record.target, 1, _, _)));
}

}  // namespace
}  // namespace keener
