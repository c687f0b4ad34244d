#include "tune/verdict.h"

#include <algorithm>

#include "tune/search.h"
#include "tune/survey.h"

namespace keener {
namespace {

/// Each visit has one timed run, so that its time is one that a user could see.
std::vector<Timing> time_in_turns(const Trials& trials, std::span<const Choices> variants,
                                  Pace& pace, double seconds) {
  const double deadline = pace.seconds() + seconds;
  const int warm_runs = trials.turns(1).warm_runs;
  const double round_seconds =
      static_cast<double>(variants.size()) * (warm_runs + 1) * trials.run_cost();
  // An even number, so that each of two goes first as often as the other.
  const int batch = round_seconds * fewest_samples < seconds ? fewest_samples : 2;
  constexpr std::size_t most_rounds = 600;

  std::vector<Timing> all(variants.size());
  do {
    pace.report();
    std::vector<Timing> more = trials.rig().time(variants, {batch, warm_runs, 1});
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i].survey = std::move(more.at(i).survey);
      std::ranges::move(more[i].step_seconds, std::back_inserter(all[i].step_seconds));
    }
  } while (all[0].step_seconds.size() < most_rounds &&
           pace.seconds() + batch * round_seconds < deadline);
  return all;
}

double milliseconds_of(const Timing& timing, const Site& site) {
  return 1000 * median_of(seconds_of(timing, site.steps));
}

}  // namespace

Verdict judge(Trials& trials, Findings& findings, Pace& pace, double seconds, Doubt doubt) {
  const Survey survey = settle(trials.rig(), findings);
  std::vector<Choices> variants(1);
  const auto is_tuned = [](const Site& site) { return site.schedule != site.best_guess; };
  if (std::ranges::any_of(survey.sites, is_tuned)) variants.push_back(findings.choices());
  const std::vector<Timing> timings = time_in_turns(trials, variants, pace, seconds);

  std::vector<double> gains = total_seconds(timings.front());
  std::ranges::transform(
      gains, total_seconds(timings.back()), gains.begin(),
      [](double before, double after) { return before > 0 ? 1 - after / before : 0; });
  const Gain gain = estimate_gain(gains);
  const bool is_slower = doubt == Doubt::favours_untuned
                             ? gain.median < 0
                             : gain.high < 0 && std::ssize(gains) >= fewest_samples;
  if (!is_slower) return {timings.front(), timings.back(), gain};

  // With these at their best guesses, no other site can arise.
  for (const Site& site : timings.front().survey.sites) findings.withdraw(site);
  findings.save();
  return {.untuned = timings.front(), .tuned = timings.front(), .kept_untuned = true};
}

std::vector<TunedLayer> layers_of(const Verdict& verdict, const Specimen& specimen,
                                  const Findings& findings) {
  std::vector<TunedLayer> layers;
  for (const Site& site : verdict.tuned.survey.sites) {
    const std::vector<std::string> origins = site.node >= 0
                                                 ? specimen.graph.nodes.at(site.node).node->origins
                                                 : std::vector<std::string>();
    const double after = milliseconds_of(verdict.tuned, site);
    // What the untuned plan does in other steps was timed during the search.
    const Site* untuned = find_site(verdict.untuned.survey, site.key);
    const double before = untuned != nullptr && untuned->occurrences == site.occurrences
                              ? milliseconds_of(verdict.untuned, *untuned)
                              : after * findings.speedup(site);
    layers.push_back({.name = origins.empty() ? "" : origins.front(),
                      .op = site.op,
                      .detail = site.detail,
                      .output_shape = site.output_shape,
                      .occurrences = site.occurrences,
                      .is_subgraph = is_subgraph(site),
                      .outcome = findings.outcome(site),
                      .schedule = schedule_text(site.schedule),
                      .is_default = site.schedule == site.best_guess,
                      .before_ms = before,
                      .after_ms = after});
  }
  return layers;
}

}  // namespace keener
