// What a tuning run knows about each workload, kept in step with the bank.
#pragma once

#include <map>
#include <string>

#include "bank/bank.h"
#include "tune/tune.h"

namespace keener {

class Findings {
 public:
  Findings(const TuneOptions& options, Target target);

  /// Merges a tuned model's records into the bank. It comes before any site is met.
  void adopt(const Metadata& model);

  /// The best schedules for the workloads met so far, where they are not the best guess.
  [[nodiscard]] const Choices& choices() const { return choices_; }
  /// Takes in what the bank has on these sites. True if that changed `choices`.
  bool meet(const Survey& survey);

  /// Goes back to the best guesses, and takes no more from the bank.
  void start_afresh();

  // The rest are for sites that have been met. `seconds` is for all of a site's occurrences.

  [[nodiscard]] bool needs_search(const Site& site, int lap) const;
  /// Banks a schedule that takes `ratio` times as long as the site's last.
  void improve(const Site& site, const Schedule& schedule, double seconds, double ratio);
  /// Notes that a search has left the site, having run out of candidates in so many laps. If in
  /// any, no later run need look again.
  void leave(const Site& site, double seconds, int complete_laps);
  /// Puts back the best guess.
  void withdraw(const Site& site);
  /// Notes that what has been left unfinished got all that this budget allows.
  void close();
  /// Banks what `leave`, `withdraw` and `close` have changed.
  void save();

  [[nodiscard]] TunedLayer::Outcome outcome(const Site& site) const;
  /// How many times slower its best guess was.
  [[nodiscard]] double speedup(const Site& site) const;
  /// Null unless the bank has one by now.
  [[nodiscard]] const Record* record(const Site& site) const;
  [[nodiscard]] int64_t bank_hits() const;

 private:
  struct Finding {
    Record record;
    bool was_banked = false;
    bool is_hit = false;
    bool was_searched = false;
    bool was_improved = false;
    bool is_unsaved = false;
    int complete_laps = 0;
  };

  void read_bank();
  void set_schedule(const Site& site, const Schedule& schedule);
  Record& update(const Site& site, double seconds);

  const TuneOptions& options_;
  Target target_;
  Bank bank_;
  /// As this run last read or wrote them.
  std::map<std::string, Record> banked_;
  std::map<std::string, Finding> met_;
  Choices choices_;
  bool trusts_bank_ = true;
};

}  // namespace keener
