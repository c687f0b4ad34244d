#pragma once

#include <vector>

#include "base/arithmetic.h"

namespace keener::profile {

/// The union of some stretches of time.
class Intervals {
 public:
  /// In any order. They may overlap.
  explicit Intervals(std::vector<Range> stretches);

  /// How much of `range` it covers.
  [[nodiscard]] int64_t within(Range range) const {
    return before(range.end) - before(range.begin);
  }

 private:
  [[nodiscard]] int64_t before(int64_t time) const;

  /// Apart, and in order; and the length of all up to each one's end.
  std::vector<Range> stretches_;
  std::vector<int64_t> totals_;
};

}  // namespace keener::profile
