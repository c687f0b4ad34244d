// How long runs take, judged by the latest ones.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "keener/tensor.h"
#include "serve/clock.h"

namespace keener::serve {

struct Estimate {
  /// The fastest ever.
  Duration best{};
  Duration typical{};
  /// Few runs take longer.
  Duration cautious{};
};

/// For one model and one set of input shapes, on each number of threads.
class RunTimes {
 public:
  RunTimes() = default;
  /// Until it has runs of its own, it goes by `known`, whose inputs were `1 / ratio` as large.
  RunTimes(const RunTimes& known, double ratio);

  void record(int threads, Duration duration, Time end);

  /// Zeros if nothing is known. Threads that were never tried are taken to gain nothing.
  [[nodiscard]] Estimate on(int threads) const;
  [[nodiscard]] bool is_measured() const { return latest_end_.has_value(); }
  [[nodiscard]] std::optional<Time> latest_end() const { return latest_end_; }

 private:
  struct Series {
    /// Enough to see a slow run in twenty, and few enough to follow a change within a second.
    std::array<Duration, 64> latest{};
    std::size_t count = 0;
    Estimate estimate;
  };

  std::map<int, Series> by_threads_;
  std::optional<Time> latest_end_;
};

/// One model's RunTimes, for the shapes that it has met lately.
class Predictor {
 public:
  std::shared_ptr<RunTimes> times_for(std::span<const Tensor> inputs);

 private:
  struct Entry {
    std::shared_ptr<RunTimes> times;
    double elements = 0;
    std::uint64_t last_use = 0;
  };

  std::map<Shape, Entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace keener::serve
