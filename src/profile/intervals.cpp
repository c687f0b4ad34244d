#include "profile/intervals.h"

#include <algorithm>

namespace keener::profile {

Intervals::Intervals(std::vector<Range> stretches) {
  std::ranges::sort(stretches, {}, &Range::begin);
  int64_t total = 0;
  for (Range stretch : stretches) {
    if (!stretches_.empty()) stretch.begin = std::max(stretch.begin, stretches_.back().end);
    if (stretch.size() <= 0) continue;
    stretches_.push_back(stretch);
    totals_.push_back(total += stretch.size());
  }
}

int64_t Intervals::before(int64_t time) const {
  const auto begun =
      std::ranges::lower_bound(stretches_, time, {}, &Range::begin) - stretches_.begin();
  if (begun == 0) return 0;
  return totals_[begun - 1] - std::max<int64_t>(stretches_[begun - 1].end - time, 0);
}

}  // namespace keener::profile
