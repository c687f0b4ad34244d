// Timing challengers against the schedules that a specimen has.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tune/pace.h"
#include "tune/rig.h"

namespace keener {

/// Another schedule for a site.
struct Challenge {
  std::string key;
  Schedule schedule;

  bool operator==(const Challenge&) const = default;
};

/// Challenges to different sites, which one plan tries together.
using Lineup = std::vector<Challenge>;

/// The time that these steps took in each round.
std::vector<double> seconds_of(const Timing& timing, std::span<const int64_t> steps);
std::vector<double> total_seconds(const Timing& timing);

/// A rig with one specimen loaded, and what is known of how long things take there.
class Trials {
 public:
  /// Loads the specimen.
  Trials(Rig& rig, const Specimen& specimen, Pace& pace, std::vector<std::string>& warnings);

  [[nodiscard]] Rig& rig() const { return rig_; }
  /// The most lineups to time at once. Each holds a copy of the weights.
  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] double run_seconds() const { return run_seconds_; }
  /// What a run takes of the budget. A model of a device needs far longer than it reports.
  [[nodiscard]] double run_cost() const { return run_cost_; }
  [[nodiscard]] Turns turns(int rounds) const;
  /// About how long `time` would take, on new variants.
  [[nodiscard]] double cost(int variants, int rounds) const;
  /// The same where `time` has just had them.
  [[nodiscard]] double cost_again(int variants, int rounds) const;

  /// Times `choices` by themselves, which also calibrates the costs.
  Timing time_alone(const Choices& choices, int rounds);
  /// The first result is for `choices`, and the rest for the lineups. If a challenge makes the rig
  /// fail, it is taken out of its lineup, with a warning. Empty if none can be blamed.
  std::vector<Timing> time(const Choices& choices, std::span<Lineup> lineups, int rounds);
  /// Whether a challenge in that lineup gives the right result. Warns if not.
  bool check(const Choices& choices, const Lineup& lineup, const Challenge& challenge);

  /// Whether it has warned of this one.
  [[nodiscard]] bool has_dropped(const Challenge& challenge) const;

 private:
  /// Those that do not make the rig fail.
  Lineup survivors(const Choices& choices, std::span<const Challenge> lineup);
  void warn(const Challenge& challenge, std::string_view reason);

  Rig& rig_;
  Pace& pace_;
  std::vector<std::string>& warnings_;
  std::vector<Challenge> dropped_;
  int width_;
  bool is_modelled_;
  double run_seconds_ = 0;
  double run_cost_ = 0;
  double planning_seconds_ = 0;
};

}  // namespace keener
