// The search, on a rig whose times are made up, so that the right answer is known.
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <map>

#include "api/devices.h"
#include "bank/bank.h"
#include "bank/tuned_model.h"
#include "base/scratch.h"
#include "support/guarded_random.h"
#include "tune/tune.h"

namespace keener {
namespace {

using testing::Each;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using Outcome = TunedLayer::Outcome;

/// Three layers and a step that no site covers. Each layer's block of rows may move by one.
class ModelledRig : public Rig {
 public:
  static constexpr int64_t guess = 10;

  /// A layer's time, given its index and its block.
  std::function<double(int, int64_t)> cost = [](int layer, int64_t block) {
    return 1e-3 * (1 + 0.1 * static_cast<double>(std::abs(block - best_block(layer))));
  };
  /// The last step's, given the layers that are not at their guess.
  std::function<double(std::size_t)> last_cost = [](std::size_t) { return 1e-3; };
  float noise = 0.02F;
  int64_t crashing_block = -1;
  int64_t wrong_block = -1;
  std::map<std::string, int> timed;
  std::string fingerprint = "modelled";
  int longest_visit = 0;

  static int64_t best_block(int layer) { return std::array{13, 10, 6}.at(layer); }

  Target target() override { return {fingerprint, 1, 1}; }
  void load(const Specimen& /*specimen*/) override {}

  Survey survey(const Choices& choices) override {
    Survey survey{.step_count = 7};
    for (int layer = 0; layer < 3; ++layer) {
      const std::string key = "layer" + std::to_string(layer);
      const Schedule best_guess{.block_rows = guess};
      const auto chosen = choices.find(key);
      const bool is_legal = chosen != choices.end() && chosen->second.block_rows > 0;
      survey.sites.push_back({.key = key,
                              .op = "Conv",
                              .best_guess = best_guess,
                              .schedule = is_legal ? chosen->second : best_guess,
                              .occurrences = 1,
                              .steps = {2L * layer}});
    }
    return survey;
  }

  std::vector<std::vector<Schedule>> candidates(const Choices& choices,
                                                std::span<const std::string> keys) override {
    const Survey plan = survey(choices);
    std::vector<std::vector<Schedule>> found;
    for (const std::string& key : keys) {
      const int64_t block = std::ranges::find(plan.sites, key, &Site::key)->schedule.block_rows;
      found.push_back({{.block_rows = block + 1}, {.block_rows = block - 1}});
    }
    return found;
  }

  std::vector<Timing> time(std::span<const Choices> variants, const Turns& turns) override {
    longest_visit = std::max(longest_visit, turns.warm_runs + turns.timed_runs);
    std::vector<Timing> timings;
    for (const Choices& choices : variants) {
      Timing& timing = timings.emplace_back(Timing{survey(choices)});
      std::vector<double> seconds(timing.survey.step_count);
      seconds.back() = last_cost(choices.size());
      for (int layer = 0; layer < 3; ++layer) {
        const Site& site = timing.survey.sites[layer];
        if (site.schedule.block_rows == crashing_block) throw CandidateFailure("it crashed");
        if (site.schedule != site.best_guess) ++timed[site.key];
        seconds[site.steps[0]] = cost(layer, site.schedule.block_rows);
      }
      for (int round = 0; round < turns.rounds; ++round) {
        for (double& step : timing.step_seconds.emplace_back(seconds))
          step *= 1 + random_.real(0, noise);
      }
    }
    return timings;
  }

  bool check(const Choices& choices, const std::string& key) override {
    return choices.at(key).block_rows != wrong_block;
  }

 private:
  test::Random random_{1};
};

class Search : public testing::Test {
 protected:
  TuneReport run() { return tune(FASHION_MODEL, options, rig); }

  /// Each layer's block in the bank.
  std::vector<int64_t> banked() {
    std::vector<int64_t> blocks(3);
    for (const Record& record : Bank(folder.path()).records_for(rig.target())) {
      blocks.at(record.workload.back() - '0') =
          decode_schedule(record.schedule).value_or(Schedule()).block_rows;
    }
    return blocks;
  }

  ScratchFolder folder;
  ModelledRig rig;
  /// So large that the search always ends by itself.
  TuneOptions options{.budget_seconds = 3600, .bank = folder.path()};
  const std::vector<int64_t> best{13, 10, 6};
  const std::vector<int64_t> guesses{10, 10, 10};
};

TEST_F(Search, SpendsOneRunOnAVisitWhereTimeIsExact) {
  rig.fingerprint = open_device({.device = "vta"})->target().fingerprint;
  run();
  EXPECT_EQ(banked(), best);
  EXPECT_EQ(rig.longest_visit, 1);
}

TEST_F(Search, ClimbsToTheBestAndReportsItsGain) {
  const TuneReport report = run();
  EXPECT_EQ(banked(), best);
  EXPECT_NEAR(report.before_ms, 4.7, 0.1);
  EXPECT_NEAR(report.after_ms, 4.0, 0.1);
  EXPECT_LT(report.sets.at(0).noise, 0.01);
  EXPECT_EQ(report.bank_hits, 0);
  EXPECT_EQ(report.records.size(), 3);
  EXPECT_THAT(report.sets[0].layers,
              testing::ElementsAre(Field(&TunedLayer::outcome, Outcome::added),
                                   Field(&TunedLayer::outcome, Outcome::unimproved),
                                   Field(&TunedLayer::outcome, Outcome::added)));
  EXPECT_NEAR(report.sets[0].layers[2].before_ms, 1.4, 0.05);
  EXPECT_NEAR(report.sets[0].layers[2].after_ms, 1.0, 0.05);
}

TEST_F(Search, AFullBankNeedsNoSearchUnlessAskedToRepeat) {
  run();
  const TuneReport again = run();
  EXPECT_EQ(again.candidates_timed, 0);
  EXPECT_EQ(again.bank_hits, 3);
  EXPECT_NEAR(again.after_ms, 4.0, 0.1);
  EXPECT_THAT(again.sets.at(0).layers, Each(Field(&TunedLayer::outcome, Outcome::hit)));
  options.repeat = true;
  EXPECT_THAT(run().sets.at(0).layers, Each(Field(&TunedLayer::outcome, Outcome::kept)));
}

TEST_F(Search, TakesNoNoiseForAGain) {
  rig.cost = [](int, int64_t) { return 1e-3; };
  rig.noise = 0.2F;
  const TuneReport report = run();
  EXPECT_EQ(banked(), guesses);
  EXPECT_EQ(report.before_ms, report.after_ms);
}

TEST_F(Search, LeavesWhatHardlyTakesTime) {
  rig.cost = [cost = rig.cost](int layer, int64_t block) {
    return cost(layer, block) * (layer == 0 ? 1e-4 : 1);
  };
  run();
  EXPECT_EQ(rig.timed["layer0"], 0);
  EXPECT_THAT(banked(), testing::ElementsAre(10, 10, 6));
}

TEST_F(Search, WithdrawsGainsThatSlowTheWhole) {
  rig.last_cost = [](std::size_t tuned) { return tuned > 0 ? 2e-3 : 1e-3; };
  const TuneReport report = run();
  EXPECT_TRUE(report.sets.at(0).kept_untuned);
  EXPECT_EQ(report.before_ms, report.after_ms);
  EXPECT_EQ(banked(), guesses);
}

TEST_F(Search, WithdrawsABanksSchedulesThatHaveBecomeSlower) {
  run();
  rig.cost = [](int, int64_t block) { return block == ModelledRig::guess ? 1e-3 : 2e-3; };
  EXPECT_TRUE(run().sets.at(0).kept_untuned);
  EXPECT_EQ(banked(), guesses);
}

TEST_F(Search, DropsOnlyTheCandidateThatCrashes) {
  rig.crashing_block = 12;
  EXPECT_THAT(run().warnings,
              testing::ElementsAre(HasSubstr("block_rows=12' for layer0: it crashed")));
  EXPECT_THAT(banked(), testing::ElementsAre(11, 10, 6));
}

TEST_F(Search, DropsAWinnerWhoseResultIsWrong) {
  rig.wrong_block = 7;
  EXPECT_THAT(run().warnings, testing::ElementsAre(HasSubstr("differs from the reference")));
  EXPECT_THAT(banked(), testing::ElementsAre(13, 10, 8));
}

TEST_F(Search, GoesOnFromWhereItWasStopped) {
  options.on_progress = [](const TuneProgress& progress) { return progress.improvements < 4; };
  EXPECT_TRUE(run().stopped);
  EXPECT_THAT(banked(), testing::ElementsAre(12, 0, 8));

  int64_t improvements = 0;
  options.on_progress = [&](const TuneProgress& progress) {
    improvements = progress.improvements;
    return true;
  };
  const TuneReport report = run();
  EXPECT_EQ(improvements, 3);
  EXPECT_EQ(report.bank_hits, 2);
  EXPECT_EQ(banked(), best);
}

TEST_F(Search, GoesOnFromASmallerBudgetAndReplacesWhatIsIllegal) {
  const auto record = [&](const std::string& key, const std::string& schedule, double budget) {
    return Record{
        .target = rig.target(), .workload = key, .schedule = schedule, .budget_seconds = budget};
  };
  Bank(folder.path())
      .merge(std::array{record("layer0", "direct block_rows=20", 10),
                        record("layer1", "direct", 3600),
                        record("layer2", "direct block_rows=8", 3600)});
  EXPECT_THAT(run().warnings, IsEmpty());
  EXPECT_THAT(banked(), testing::ElementsAre(13, 10, 8));
}

TEST_F(Search, LeavesWhatAnotherTunerHasFinishedMeanwhile) {
  const Record finished{.target = rig.target(),
                        .workload = "layer0",
                        .schedule = "direct block_rows=13",
                        .is_final = true};
  options.on_progress = [&](const TuneProgress& progress) {
    if (progress.phase == TunePhase::operators) Bank(folder.path()).merge({&finished, 1});
    return progress.improvements < 2;
  };
  EXPECT_TRUE(run().stopped);
  EXPECT_THAT(banked(), testing::ElementsAre(13, 0, 9));
}

TEST_F(Search, StartsFromWhatATunedModelCarries) {
  const ScratchFolder elsewhere;
  const auto tuned = elsewhere.path() / "tuned.onnx";
  write_tuned_model(FASHION_MODEL, tuned, run().records);
  options.bank = elsewhere.path();
  const TuneReport report = tune(tuned, options, rig);
  EXPECT_EQ(report.bank_hits, 3);
  EXPECT_EQ(report.candidates_timed, 0);
}

TEST_F(Search, ReplacesABankedScheduleThatCrashes) {
  run();
  rig.crashing_block = 13;
  EXPECT_THAT(run().warnings, testing::ElementsAre(HasSubstr("the bank's schedules fail"),
                                                   HasSubstr("block_rows=13")));
  EXPECT_THAT(banked(), testing::ElementsAre(12, 10, 6));
}

TEST_F(Search, SaysWhenTheBudgetIsTooSmallToSearch) {
  rig.cost = [](int, int64_t) { return 1e3; };
  const TuneReport report = run();
  EXPECT_THAT(report.warnings, testing::ElementsAre(HasSubstr("to search 3 of 3 layers")));
  EXPECT_THAT(report.sets.at(0).layers, Each(Field(&TunedLayer::outcome, Outcome::skipped)));
  EXPECT_THAT(run().sets.at(0).layers, Each(Field(&TunedLayer::outcome, Outcome::hit)));
  options.budget_seconds *= 1000;
  EXPECT_GT(run().candidates_timed, 0);
}

// The budget has room for 16 runs, which a heat and a final of one lineup take, but not for 32.
TEST_F(Search, TriesFewerAtOnceWhereRunsAreLong) {
  rig.cost = [usual = rig.cost](int layer, int64_t block) { return 3e4 * usual(layer, block); };
  EXPECT_THAT(run().warnings, IsEmpty());
  EXPECT_EQ(banked(), best);
}

TEST_F(Search, TunesOnlyTheKindsAskedFor) {
  options.operators = false;
  EXPECT_THAT(run().sets.at(0).layers, Each(Field(&TunedLayer::outcome, Outcome::skipped)));
  EXPECT_THAT(banked(), Each(0));
}

TEST_F(Search, RefusesAnUnknownInputAndNoBudget) {
  options.shape_sets = {{{"picture", {1, 1, 28, 28}}}};
  EXPECT_THAT([&] { run(); }, refuses(Error::Kind::invalid_input, "no input 'picture'"));
  options.budget_seconds = NAN;
  EXPECT_THAT([&] { run(); }, refuses(Error::Kind::invalid_input, "budget"));
}

}  // namespace
}  // namespace keener
