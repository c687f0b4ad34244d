// What the server counts. The statistics extension and the Prometheus metrics both read it.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "serve/failure.h"

namespace keener::serve {

/// A request's time is that of the four stages after it.
enum class Phase { request, compute_input, queue, compute_infer, compute_output };
inline constexpr std::array phase_names{"request", "compute_input", "queue", "compute_infer",
                                        "compute_output"};
/// In the order of Refusal.
inline constexpr std::array refusal_names{"",           "deadline", "expired",
                                          "queue_full", "memory",   "draining"};

/// The buckets' upper bounds, in microseconds.
inline constexpr auto bucket_bounds =
    std::to_array<double>({10, 25, 50, 100, 250, 500, 1e3, 2.5e3, 5e3, 1e4, 2.5e4, 5e4, 1e5, 2.5e5,
                           5e5, 1e6, 2.5e6, 5e6, 1e7});

struct Timing {
  std::uint64_t count = 0;
  Duration total{};

  void add(Duration duration) {
    ++count;
    total += duration;
  }
};

/// One request that was answered.
struct Success {
  std::array<Duration, phase_names.size()> durations;
  std::int64_t rows = 1;
  /// Those of its whole run, if it was the first in that; otherwise 0.
  std::int64_t run_rows = 0;
  bool is_late = false;
};

struct Counts {
  using Phases = std::array<Timing, phase_names.size()>;

  Phases phases;
  /// Not cumulative. The last has no bound.
  std::array<std::array<std::uint64_t, bucket_bounds.size() + 1>, phase_names.size()> buckets{};
  /// By the rows of a run.
  std::map<std::int64_t, Phases> batches;
  std::uint64_t rows = 0;
  std::uint64_t runs = 0;
  std::uint64_t late = 0;
  std::chrono::system_clock::time_point latest;

  Timing failures;
  std::map<Status, std::uint64_t> failures_by_status;
  std::array<std::uint64_t, refusal_names.size()> refusals{};
};

/// For one version of a model. Any thread may use it.
class ModelTally {
 public:
  void add(const Success& success);
  void add(const Failure& failure, Duration duration);
  [[nodiscard]] Counts counts() const;

  /// Requests that have been taken and not yet answered.
  std::atomic<std::int64_t> pending = 0;

 private:
  mutable std::mutex mutex_;
  Counts counts_;
};

/// Tallies outlast reloads, since a counter must never fall.
class Statistics {
 public:
  /// A model's name and version.
  using Key = std::pair<std::string, std::string>;

  std::shared_ptr<ModelTally> tally_of(const Key& key);
  [[nodiscard]] std::map<Key, std::shared_ptr<ModelTally>> tallies() const;

  std::atomic<std::uint64_t> failed_loads = 0;

 private:
  mutable std::mutex mutex_;
  std::map<Key, std::shared_ptr<ModelTally>> tallies_;
};

}  // namespace keener::serve
