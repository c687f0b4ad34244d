// Which work is taken, in what order, and on how many threads. It reads no clock and starts no
// thread, so that tests can play any machine.
#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "serve/failure.h"
#include "serve/schedule/run_times.h"

namespace keener::serve {

/// 1 is the highest, so this leaves room on both sides.
inline constexpr std::uint64_t usual_priority = 2;
/// A job with no deadline is due this long after it came: urgent ones pass it, but not for ever.
inline constexpr std::chrono::seconds unhurried{1};

/// What the policy knows of a job.
struct Ticket {
  std::uint64_t priority = usual_priority;
  /// Orders the jobs of one priority.
  Time due{};
  /// It is refused if it cannot finish by `deadline`, or start by `start_by`.
  Time deadline = never;
  Time start_by = never;

  /// Jobs that share it have the same model and shapes.
  std::shared_ptr<RunTimes> times;
  /// How many such jobs may run as one.
  std::size_t most_merged = 1;
  /// The model's own limit on its waiting jobs of this priority, or 0.
  std::size_t most_waiting = 0;
  const void* model = nullptr;
  /// For a warm-up, which no limit refuses: the threads that it would like. Otherwise 0.
  int trial_threads = 0;
};

using Tickets = std::vector<std::shared_ptr<Ticket>>;

/// One run, of one job or of several merged.
struct Turn {
  Tickets jobs;
  int threads = 1;
  Time expected_end;
};

class Policy {
 public:
  Policy(int cores, std::size_t max_queue) : cores_(cores), max_queue_(max_queue), free_(cores) {}

  /// Nothing if the job can be taken.
  [[nodiscard]] std::optional<Failure> objection(const Ticket& job, Time now) const;
  void add(std::shared_ptr<Ticket> job);
  /// False if it is not waiting.
  bool remove(const Ticket& job);

  /// Null if there is no work or no free core. The turn lasts until `finish`.
  const Turn* start(Time now);
  void finish(const Turn& turn);

  /// Removes the jobs that can no longer be on time.
  Tickets expire(Time now);
  /// When a job that is waiting by then can no longer be on time.
  [[nodiscard]] Time expiry_of(const Ticket& job) const;
  [[nodiscard]] Time next_expiry() const;

  [[nodiscard]] std::size_t waiting() const { return queue_.size(); }

 private:
  using Queue = std::deque<std::shared_ptr<Ticket>>;

  [[nodiscard]] Queue::const_iterator place_for(const Ticket& job) const;
  [[nodiscard]] bool is_full_for(const Ticket& job) const;
  [[nodiscard]] bool fits_at_once(const Ticket& job, Time now) const;
  [[nodiscard]] bool fits_in_queue(const Ticket& job, Time now) const;
  [[nodiscard]] Duration backlog() const;
  [[nodiscard]] int threads_for(const Ticket& job, std::size_t contenders, Time now) const;
  [[nodiscard]] std::size_t mergeable(Time now) const;

  int cores_;
  std::size_t max_queue_;
  int free_;
  Queue queue_;
  /// How many of the queue's have a time limit.
  std::size_t pressed_ = 0;
  std::list<Turn> turns_;
};

}  // namespace keener::serve
