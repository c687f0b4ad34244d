// Who must wait for whom, among three workers that share some rows.
#pragma once

#include <algorithm>
#include <vector>

#include "devices/vta/card/stream.h"

namespace keener::vta {

enum class Access { read, write };

/// Each worker does its own tasks in order. Tasks are shown in an order in which they may run.
class Hazards {
 public:
  explicit Hazards(int64_t rows) : rows_(rows) {}

  /// Returns the first of them.
  int64_t add_rows(int64_t count) {
    rows_.resize(rows_.size() + count);
    return std::ssize(rows_) - count;
  }

  void begin_task(int worker) {
    worker_ = worker;
    needed_ = {};
    ++begun_.at(worker);
  }

  void touch(int64_t row, Access access) {
    History& history = rows_[row];
    for (int other = 0; other < module_count; ++other) {
      const int read = access == Access::write ? history.read[other] : 0;
      needed_[other] = std::max({needed_[other], history.written[other], read});
    }
    (access == Access::write ? history.written : history.read)[worker_] = begun_[worker_];
  }

  /// How many of another worker's tasks must be done before this one starts.
  [[nodiscard]] int needed_of(int other) const { return other == worker_ ? 0 : needed_.at(other); }

 private:
  /// Each worker's latest task to do so, counted from 1.
  struct History {
    Progress written{};
    Progress read{};
  };

  std::vector<History> rows_;
  Progress begun_{};
  Progress needed_{};
  int worker_ = 0;
};

}  // namespace keener::vta
