#include "tune/search.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <ranges>
#include <set>

#include "tune/gain.h"
#include "tune/survey.h"

namespace keener {
namespace {

// These are for the first lap, and double with each further one.
constexpr int heat_rounds = 2;
/// A final is judged after each batch of `fewest_samples` rounds.
constexpr int most_batches = 3;
/// A heat's gain of this much is no noise. Its final comes at once, and so shortens all later runs.
constexpr double obvious_gain = 0.2;
/// How many of a heat's best get a final, if those before them fail.
constexpr std::size_t most_finalists = 2;

/// A gain is worth having from this share of its site's time, and this of the whole run's. So the
/// budget goes where the model's time does.
constexpr double least_gain = 0.01;
constexpr double least_gain_overall = 0.0003;

/// One site's search.
struct Contest {
  struct Finalist {
    Schedule schedule;
    double gain;
  };

  Site site;
  /// With its present schedule.
  double seconds = 0;
  /// The least gain that is worth having.
  double threshold = 0;
  bool needs_candidates = true;
  bool was_timed = false;
  std::set<std::string> seen;
  std::deque<Schedule> untried;
  /// The best first.
  std::vector<Finalist> finalists;

  [[nodiscard]] bool is_over() const {
    return !needs_candidates && untried.empty() && finalists.empty();
  }
  [[nodiscard]] double promise() const {
    return finalists.empty() ? 0 : finalists.front().gain * seconds;
  }
};

enum class Reach { own_steps, with_followers };

/// A step's schedule decides what the next one finds in which core's cache, so a final counts that
/// one too. Schedules that regroup steps are judged on their own.
std::vector<int64_t> steps_of(const Site& site, const Survey& survey, Reach reach) {
  if (reach == Reach::own_steps || site.op == fusion_op || site.op == batch_slices_op) {
    return site.steps;
  }
  std::set<int64_t> steps(site.steps.begin(), site.steps.end());
  for (const int64_t step : site.steps) steps.insert(std::min(step + 1, survey.step_count - 1));
  return {steps.begin(), steps.end()};
}

/// For each round: the time that the challenger saved, as a share of the site's.
std::vector<double> gains_of(const std::string& key, const Timing& incumbent,
                             const Timing& challenger, Reach reach) {
  const auto seconds = [&](const Timing& timing, Reach extent) {
    const Site* site = find_site(timing.survey, key);
    return seconds_of(timing, site != nullptr ? steps_of(*site, timing.survey, extent) : Shape());
  };
  constexpr double clock_tick = 1e-9;
  const double own = std::max(median_of(seconds(incumbent, Reach::own_steps)), clock_tick);
  std::vector<double> gains = seconds(incumbent, reach);
  std::ranges::transform(gains, seconds(challenger, reach), gains.begin(),
                         [&](double before, double after) { return (before - after) / own; });
  return gains;
}

class Search {
 public:
  Search(const SearchOrder& order, Trials& trials, Findings& findings, Pace& pace)
      : order_(order), trials_(trials), findings_(findings), pace_(pace) {}

  SearchResult run() {
    open_contests();
    hold_heats_and_finals();
    if (order_.is_screening) return result_;
    for (const auto& [key, contest] : contests_) {
      if (contest.was_timed || contest.is_over()) {
        findings_.leave(contest.site, contest.seconds, contest.is_over() ? order_.lap + 1 : 0);
      }
    }
    findings_.save();
    return result_;
  }

 private:
  [[nodiscard]] bool has_obvious_finalist() const {
    return std::ranges::any_of(contests_ | std::views::values, [&](const Contest& contest) {
      return contest.promise() >=
             obvious_gain * std::max(contest.seconds, trials_.run_seconds() / 20);
    });
  }

  void hold_heats_and_finals() {
    while (!contests_.empty()) {
      const auto final_cost = [&](int width) { return trials_.cost(width + 1, fewest_samples); };
      const auto reserve = [&](int width) {
        return trials_.cost(width + 1, heat_rounds * effort_) + final_cost(width);
      };
      const int heat_width =
          widest_within([&](int width) { return reserve(width) + survey_.compile_seconds; });
      if (!has_obvious_finalist() && heat_width > 0) {
        add_candidates();
        if (any(&Contest::untried)) {
          hold_heat(draw_heat(heat_width, order_.deadline - pace_.seconds() - reserve(heat_width)));
          if (order_.is_screening && result_.wins == 0 && !has_obvious_finalist()) break;
          continue;
        }
      }
      const int final_width = widest_within(final_cost);
      if (!any(&Contest::finalists) || final_width == 0) break;
      hold_final(final_width);
    }
  }

  [[nodiscard]] bool fits(double cost) const { return pace_.seconds() + cost < order_.deadline; }

  /// The most lineups whose cost fits, or 0. For a large model, one is better than no search.
  [[nodiscard]] int widest_within(const auto& cost_of) const {
    int width = trials_.width();
    while (width > 0 && !fits(cost_of(width))) --width;
    return width;
  }

  [[nodiscard]] bool any(auto list) const {
    return std::ranges::any_of(contests_,
                               [&](const auto& entry) { return !(entry.second.*list).empty(); });
  }

  void open_contests() {
    survey_ = settle(trials_.rig(), findings_);
    const auto is_wanted = [&](const Site& site) {
      return order_.includes(site) && findings_.needs_search(site, order_.lap);
    };
    if (std::ranges::none_of(survey_.sites, is_wanted)) return;
    const Timing timing = trials_.time_alone(findings_.choices(), fits(trials_.cost(1, 3)) ? 3 : 1);
    for (const Site& site : survey_.sites) {
      if (!is_wanted(site)) continue;
      Contest& contest = contests_[site.key] = {.site = site};
      contest.seen.insert(encode_schedule(site.schedule));
      set_seconds(contest, median_of(seconds_of(timing, site.steps)));
      // It would have to halve its time to matter.
      if (contest.threshold > 0.5) contest.needs_candidates = false;
    }
  }

  void set_seconds(Contest& contest, double seconds) const {
    contest.seconds = seconds;
    contest.threshold = std::max(order_.is_screening ? obvious_gain / 2 : least_gain,
                                 least_gain_overall * trials_.run_seconds() / seconds);
  }

  void add_candidates() {
    std::vector<std::string> keys;
    for (auto& [key, contest] : contests_) {
      if (std::exchange(contest.needs_candidates, false)) keys.push_back(key);
    }
    if (keys.empty()) return;
    const auto candidates = trials_.rig().candidates(findings_.choices(), keys);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      Contest& contest = contests_.at(keys[i]);
      for (const Schedule& schedule : candidates.at(i)) {
        if (contest.seen.insert(encode_schedule(schedule)).second &&
            !trials_.has_dropped({keys[i], schedule})) {
          contest.untried.push_back(schedule);
        }
      }
    }
  }

  /// Where each candidate must be compiled, that is most of what it costs. A heat then takes only
  /// the sites that matter most, and no more than half of the `spare_seconds`.
  std::vector<Lineup> draw_heat(int width, double spare_seconds) {
    std::vector<Contest*> entrants;
    for (auto& [key, contest] : contests_) {
      if (!contest.untried.empty()) entrants.push_back(&contest);
    }
    double room = std::numeric_limits<double>::infinity();
    if (survey_.compile_seconds > 0) {
      std::ranges::stable_sort(entrants, std::greater(), &Contest::seconds);
      std::erase_if(entrants, [least = entrants[0]->seconds / 4](const Contest* contest) {
        return contest->seconds < least;
      });
      room = std::max(spare_seconds / 2 / survey_.compile_seconds, 1.0);
    }
    std::vector<Lineup> lineups(width);
    for (Lineup& lineup : lineups) {
      for (Contest* contest : entrants) {
        if (contest->untried.empty() || room < 1) continue;
        lineup.push_back({contest->site.key, std::move(contest->untried.front())});
        contest->untried.pop_front();
        --room;
      }
    }
    std::erase_if(lineups, [](const Lineup& lineup) { return lineup.empty(); });
    return lineups;
  }

  void hold_heat(std::vector<Lineup> lineups) {
    const std::vector<Timing> timings =
        trials_.time(findings_.choices(), lineups, heat_rounds * effort_);
    for (std::size_t i = 1; i < timings.size(); ++i) {
      for (const auto& [key, schedule] : lineups[i - 1]) {
        // Noise only ever adds time, so each side's best round is the truest.
        const auto least = [&, &key = key](const Timing& timing) {
          const Site* site = find_site(timing.survey, key);
          return std::ranges::min(seconds_of(timing, site != nullptr ? site->steps : Shape()));
        };
        nominate(contests_.at(key), schedule, 1 - least(timings[i]) / least(timings[0]));
        contests_.at(key).was_timed = true;
        ++result_.candidates_timed;
      }
    }
  }

  static void nominate(Contest& contest, const Schedule& schedule, double gain) {
    if (!(gain >= contest.threshold)) return;
    contest.finalists.push_back({schedule, gain});
    std::ranges::sort(contest.finalists, std::greater(), &Contest::Finalist::gain);
    if (contest.finalists.size() > most_finalists) contest.finalists.pop_back();
  }

  /// The most promising first. Sites whose steps touch go in different lineups, or wait.
  std::vector<Lineup> draw_finalists(int width) {
    std::vector<Contest*> waiting;
    for (auto& [key, contest] : contests_) {
      if (!contest.finalists.empty()) waiting.push_back(&contest);
    }
    std::ranges::sort(waiting, std::greater(), &Contest::promise);

    std::vector<Lineup> lineups(width);
    std::vector<std::set<int64_t>> taken(lineups.size());
    for (Contest* contest : waiting) {
      const auto steps = steps_of(contest->site, survey_, Reach::with_followers);
      const auto free = std::ranges::find_if(taken, [&](const std::set<int64_t>& used) {
        return std::ranges::none_of(steps, [&](int64_t step) { return used.contains(step); });
      });
      if (free == taken.end()) continue;
      free->insert(steps.begin(), steps.end());
      lineups[free - taken.begin()].push_back(
          {contest->site.key, contest->finalists.front().schedule});
      contest->finalists.erase(contest->finalists.begin());
    }
    std::erase_if(lineups, [](const Lineup& lineup) { return lineup.empty(); });
    return lineups;
  }

  [[nodiscard]] bool wins(const std::string& key, const std::vector<double>& gains) const {
    const Gain gain = estimate_gain(gains);
    return gain.low > 0 && gain.median >= contests_.at(key).threshold;
  }

  using GainsByKey = std::map<std::string, std::vector<double>>;

  GainsByKey time_final(std::vector<Lineup>& lineups) {
    GainsByKey gains;
    const auto is_open = [&](const GainsByKey::value_type& entry) {
      const auto& [key, samples] = entry;
      return !wins(key, samples) && median_of(samples) >= contests_.at(key).threshold / 2;
    };
    for (int batch = 0; batch < most_batches * effort_; ++batch) {
      const std::vector<Timing> timings =
          trials_.time(findings_.choices(), lineups, fewest_samples);
      for (std::size_t i = 1; i < timings.size(); ++i) {
        for (const Challenge& challenge : lineups[i - 1]) {
          std::ranges::copy(gains_of(challenge.key, timings[0], timings[i], Reach::with_followers),
                            std::back_inserter(gains[challenge.key]));
        }
      }
      const int variants = static_cast<int>(lineups.size()) + 1;
      if (std::ranges::none_of(gains, is_open) ||
          !fits(trials_.cost_again(variants, fewest_samples)))
        break;
    }
    return gains;
  }

  void hold_final(int width) {
    std::vector<Lineup> lineups = draw_finalists(width);
    const Choices incumbents = findings_.choices();
    const GainsByKey gains = time_final(lineups);
    for (const Lineup& lineup : lineups) {
      for (const Challenge& challenge : lineup) {
        const auto samples = gains.find(challenge.key);
        if (samples != gains.end() && wins(challenge.key, samples->second) && fits(0) &&
            trials_.check(incumbents, lineup, challenge)) {
          crown(contests_.at(challenge.key), challenge.schedule, median_of(samples->second));
        }
      }
    }
  }

  void crown(Contest& contest, const Schedule& schedule, double gain) {
    // With what its follower gains, a site can save more than all of its own time.
    const double ratio = std::max(1 - gain, 0.01);
    findings_.improve(contest.site, schedule, contest.seconds, ratio);
    pace_.count_improvement();
    ++result_.wins;
    set_seconds(contest, contest.seconds * ratio);
    contest.needs_candidates = true;
    contest.finalists.clear();
    // They are changes to what has just been beaten.
    for (const Schedule& stale : std::exchange(contest.untried, {}))
      contest.seen.erase(encode_schedule(stale));
  }

  const SearchOrder& order_;
  Trials& trials_;
  Findings& findings_;
  Pace& pace_;
  /// Of the plan that it started from.
  Survey survey_;
  std::map<std::string, Contest> contests_;
  int effort_ = 1 << order_.lap;
  SearchResult result_;
};

}  // namespace

Survey settle(Rig& rig, Findings& findings) {
  while (true) {
    Survey survey = rig.survey(findings.choices());
    if (!findings.meet(survey)) return survey;
  }
}

SearchResult search(const SearchOrder& order, Trials& trials, Findings& findings, Pace& pace) {
  return Search(order, trials, findings, pace).run();
}

}  // namespace keener
