#include "tune/trials.h"

#include <algorithm>
#include <numeric>

#include "api/devices.h"
#include "base/error.h"
#include "tune/gain.h"

namespace keener {
namespace {

int width_for(const Specimen& specimen) {
  constexpr int64_t ample_bytes = int64_t{512} << 20;
  int64_t bytes = 0;
  for (const SizedValue& value : specimen.graph.values) {
    if (value.constant) bytes += value.bytes();
  }
  return bytes > ample_bytes ? 1 : 3;
}

Choices with_lineup(Choices choices, std::span<const Challenge> lineup) {
  for (const Challenge& challenge : lineup) choices[challenge.key] = challenge.schedule;
  return choices;
}

}  // namespace

std::vector<double> seconds_of(const Timing& timing, std::span<const int64_t> steps) {
  std::vector<double> sums;
  for (const std::vector<double>& round : timing.step_seconds) {
    double& sum = sums.emplace_back();
    for (const int64_t step : steps) sum += round.at(step);
  }
  return sums;
}

std::vector<double> total_seconds(const Timing& timing) {
  std::vector<int64_t> steps(timing.survey.step_count);
  std::iota(steps.begin(), steps.end(), 0);
  return seconds_of(timing, steps);
}

Trials::Trials(Rig& rig, const Specimen& specimen, Pace& pace, std::vector<std::string>& warnings)
    : rig_(rig),
      pace_(pace),
      warnings_(warnings),
      width_(width_for(specimen)),
      is_modelled_(is_modelled(rig.target())) {
  rig.load(specimen);
  const double start = pace.seconds();
  rig.survey({});
  planning_seconds_ = pace.seconds() - start;
}

Turns Trials::turns(int rounds) const {
  // A small model finds its weights in the last cache when it runs in a loop, so it gets several
  // runs in a row. A large one's are cold either way.
  constexpr double visit_seconds = 0.016;
  constexpr double most_runs = 24;
  if (run_seconds_ <= 0 || is_modelled_) return {rounds, 0, 1};
  const auto runs = static_cast<int>(std::clamp(visit_seconds / run_seconds_, 1.0, most_runs));
  const int warm_runs = (runs + 1) / 3;
  return {rounds, warm_runs, runs - warm_runs};
}

double Trials::cost_again(int variants, int rounds) const {
  const Turns planned = turns(rounds);
  return variants * rounds * (planned.warm_runs + planned.timed_runs) * run_cost_;
}

double Trials::cost(int variants, int rounds) const {
  return variants * planning_seconds_ + cost_again(variants, rounds);
}

Timing Trials::time_alone(const Choices& choices, int rounds) {
  const double start = pace_.seconds();
  Timing timing = rig_.time({&choices, 1}, turns(rounds)).front();
  run_seconds_ = median_of(total_seconds(timing));
  run_cost_ = is_modelled_ ? (pace_.seconds() - start) / rounds : run_seconds_;
  pace_.report();
  return timing;
}

std::vector<Timing> Trials::time(const Choices& choices, std::span<Lineup> lineups, int rounds) {
  for (const bool is_retry : {false, true}) {
    pace_.report();
    std::vector<Choices> variants{choices};
    for (const Lineup& lineup : lineups) variants.push_back(with_lineup(choices, lineup));
    try {
      std::vector<Timing> timings = rig_.time(variants, turns(rounds));
      run_seconds_ = median_of(total_seconds(timings.at(0)));
      return timings;
    } catch (const CandidateFailure& failure) {
      if (is_retry) {
        warnings_.push_back(fmt::format("some candidates went untimed: {}", failure.what()));
        break;
      }
      for (Lineup& lineup : lineups) lineup = survivors(choices, lineup);
    }
  }
  return {};
}

Lineup Trials::survivors(const Choices& choices, std::span<const Challenge> lineup) {
  Lineup passed;
  for (std::vector suspects{lineup}; !suspects.empty();) {
    const std::span<const Challenge> group = suspects.back();
    suspects.pop_back();
    pace_.report();
    try {
      const Choices variant = with_lineup(choices, group);
      rig_.time({&variant, 1}, {.warm_runs = 0});
      passed.insert(passed.end(), group.begin(), group.end());
    } catch (const CandidateFailure& failure) {
      if (group.size() == 1) warn(group.front(), failure.what());
      if (group.size() <= 1) continue;
      suspects.push_back(group.subspan(group.size() / 2));
      suspects.push_back(group.first(group.size() / 2));
    }
  }
  return passed;
}

bool Trials::check(const Choices& choices, const Lineup& lineup, const Challenge& challenge) {
  pace_.report();
  try {
    if (rig_.check(with_lineup(choices, lineup), challenge.key)) return true;
    warn(challenge, "its result differs from the reference's");
  } catch (const CandidateFailure& failure) {
    warn(challenge, failure.what());
  }
  return false;
}

bool Trials::has_dropped(const Challenge& challenge) const {
  return std::ranges::count(dropped_, challenge) > 0;
}

void Trials::warn(const Challenge& challenge, std::string_view reason) {
  dropped_.push_back(challenge);
  warnings_.push_back(fmt::format("dropped '{}' for {}: {}", encode_schedule(challenge.schedule),
                                  challenge.key, reason));
}

}  // namespace keener
