#include "tune/tune.h"

#include <algorithm>
#include <cmath>

#include "api/devices.h"
#include "base/in_file.h"
#include "tune/search.h"
#include "tune/specimens.h"
#include "tune/survey.h"
#include "tune/verdict.h"

namespace keener {
namespace {

/// The verdict gets this share of a specimen's time, up to so many seconds; and less if nothing
/// was searched, so that a run on a full bank is quick.
constexpr double verdict_share = 0.12;
constexpr double longest_verdict = 6;
constexpr double repeated_verdict = 1.2;
/// What to fuse depends on how fast the operators are, and the reverse; so they take turns.
constexpr int most_laps = 3;
/// For what no estimate covers, such as freeing memory and writing the model.
constexpr double slack_share = 0.03;

/// For sharing the budget out. Small specimens get more than their share of the work, since a
/// visit to one takes several runs.
double weight_of(const Specimen& specimen) {
  double elements = 1;
  for (const SizedNode& node : specimen.graph.nodes) {
    elements += static_cast<double>(element_count(specimen.graph.values[node.outputs[0]].shape));
  }
  return std::sqrt(elements);
}

class Tuner {
 public:
  Tuner(const TuneOptions& options, Rig& rig)
      : options_(options),
        rig_(rig),
        pace_(options),
        report_{rig.target()},
        findings_(options, report_.target) {}

  TuneReport tune(const std::filesystem::path& path) {
    try {
      pace_.enter(TunePhase::preparing);
      const Options loading{.device = stand_in_for(report_.target), .bank = options_.bank};
      const auto model = std::make_shared<const LoadedModel>(LoadedModel::open(path, loading));
      findings_.adopt(model->metadata());
      in_file(path, [&] { tune_sets(model); });
      findings_.close();
    } catch (const Stopped&) {
      report_.stopped = true;
    } catch (const CandidateFailure& failure) {
      fail(ErrorKind::out_of_memory, "'{}' cannot be run for tuning: {}", path.string(),
           failure.what());
    }
    findings_.save();
    for (const auto& [key, site] : kept_sites_) {
      if (const Record* record = findings_.record(site)) report_.records.push_back(*record);
    }
    report_.bank_hits = findings_.bank_hits();
    report_.seconds = pace_.seconds();
    return std::move(report_);
  }

 private:
  void tune_sets(const std::shared_ptr<const LoadedModel>& model) {
    std::vector<Specimens> sets;
    for (const ShapeSet& shapes : options_.shape_sets) sets.push_back(specimens_of(model, shapes));
    if (sets.empty()) sets.push_back(specimens_of(model, {}));
    for (const Specimens& set : sets) {
      for (const Specimen& stage : set.stages) weight_left_ += weight_of(stage);
    }
    for (const Specimens& set : sets) {
      report_.sets.push_back(tune_set(set));
      report_.before_ms += report_.sets.back().before_ms;
      report_.after_ms += report_.sets.back().after_ms;
    }
  }

  TunedShapes tune_set(const Specimens& set) {
    TunedShapes result{set.shapes};
    double noise_ms = 0;
    int64_t unsearched = 0;
    for (const Specimen& stage : set.stages) {
      const double weight = weight_of(stage);
      const double end = options_.budget_seconds * (1 - slack_share);
      const int64_t timed_before = report_.candidates_timed;
      const Verdict verdict = tune_specimen(stage, pace_.part_of(end, weight / weight_left_));
      weight_left_ -= weight;

      // The paired gain holds still while the machine's speed drifts, as two medians would not.
      const double before = 1000 * median_of(total_seconds(verdict.untuned));
      result.before_ms += before;
      result.after_ms += before * (1 - verdict.gain.median);
      noise_ms += before * (verdict.gain.high - verdict.gain.low) / 2;
      result.kept_untuned = result.kept_untuned || verdict.kept_untuned;
      std::ranges::move(layers_of(verdict, stage, findings_), std::back_inserter(result.layers));
      for (const Site& site : verdict.tuned.survey.sites) {
        kept_sites_.emplace(site.key, site);
        if (!is_asked_for(site) || findings_.outcome(site) != TunedLayer::Outcome::skipped)
          continue;
        // It too has had all that this budget allows, so only a larger one comes back to it.
        findings_.leave(site, median_of(seconds_of(verdict.tuned, site.steps)), 0);
        if (report_.candidates_timed == timed_before) ++unsearched;
      }
    }
    result.kept_untuned = result.kept_untuned && result.after_ms == result.before_ms;
    result.noise = result.before_ms > 0 ? noise_ms / result.before_ms : 0;
    if (unsearched > 0) {
      report_.warnings.push_back(
          fmt::format("the budget is too small to search {} of {} layers; give a larger one",
                      unsearched, result.layers.size()));
    }
    return result;
  }

  Verdict tune_specimen(const Specimen& specimen, double deadline) {
    const double verdict_seconds =
        std::min((deadline - pace_.seconds()) * verdict_share, longest_verdict);
    Trials trials(rig_, specimen, pace_, report_.warnings);
    findings_.meet(trials.time_alone({}, 1).survey);
    try_banked_schedules();

    const int64_t timed_before = report_.candidates_timed;
    const double searches_end = deadline - verdict_seconds - trials.cost(2, 0);
    if (options_.subgraphs && options_.operators) {
      // A fusion that only gets around a very bad operator would keep that from ever being mended.
      const SearchOrder screening{std::not_fn(is_subgraph), pace_.part_of(searches_end, 0.7), 0,
                                  true};
      report_.candidates_timed += search(screening, trials, findings_, pace_).candidates_timed;
    }
    for (int lap = 0; lap < most_laps; ++lap) {
      if (search_lap(trials, lap, searches_end) == 0 && lap > 0) break;
    }

    pace_.enter(TunePhase::verifying);
    if (report_.candidates_timed > timed_before) {
      return judge(trials, findings_, pace_, verdict_seconds, Doubt::favours_untuned);
    }
    return judge(trials, findings_, pace_, std::min(verdict_seconds, repeated_verdict),
                 Doubt::favours_tuned);
  }

  /// Returns the number of wins.
  int64_t search_lap(Trials& trials, int lap, double deadline) {
    int64_t wins = 0;
    const auto search_for = [&](double share, std::function<bool(const Site&)> includes) {
      const SearchOrder order{std::move(includes), pace_.part_of(deadline, share), lap};
      const SearchResult result = search(order, trials, findings_, pace_);
      report_.candidates_timed += result.candidates_timed;
      wins += result.wins;
    };
    // Each of these changes the workloads that the next one meets.
    if (options_.subgraphs) {
      pace_.enter(TunePhase::subgraphs);
      search_for(0.25, [](const Site& site) { return site.op == batch_slices_op; });
      search_for(0.25, [](const Site& site) { return site.op == fusion_op; });
    }
    if (options_.operators) pace_.enter(TunePhase::operators);
    search_for(lap + 1 < most_laps ? 0.75 : 1, [&](const Site& site) {
      return is_asked_for(site) && (!is_subgraph(site) || site.op == pipeline_op);
    });
    return wins;
  }

  void try_banked_schedules() {
    try {
      settle(rig_, findings_);
      if (!findings_.choices().empty()) rig_.time({&findings_.choices(), 1}, {.warm_runs = 0});
    } catch (const CandidateFailure& failure) {
      report_.warnings.push_back(
          fmt::format("the bank's schedules fail, and are being replaced: {}", failure.what()));
      findings_.start_afresh();
    }
  }

  [[nodiscard]] bool is_asked_for(const Site& site) const {
    return is_subgraph(site) ? options_.subgraphs : options_.operators;
  }

  const TuneOptions& options_;
  Rig& rig_;
  Pace pace_;
  TuneReport report_;
  Findings findings_;
  /// Of the specimens still to come.
  double weight_left_ = 0;
  std::map<std::string, Site> kept_sites_;
};

}  // namespace

TuneReport tune(const std::filesystem::path& model, const TuneOptions& options, Rig& rig) {
  if (!(options.budget_seconds > 0) || !std::isfinite(options.budget_seconds)) {
    fail(ErrorKind::invalid_input, "the budget is {} seconds, but must be a number above 0",
         options.budget_seconds);
  }
  return Tuner(options, rig).tune(model);
}

}  // namespace keener
