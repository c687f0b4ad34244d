// What FAST and Harris share: from rows of scores to an array of keypoints.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "openvx/graph/definition.h"

namespace keener::vx {

struct Corner {
  std::uint16_t x;
  std::uint16_t y;
  float strength;
};

/// Score is uint8_t or float.
template <typename Score>
struct CornerSearch {
  /// Writes the scores of row `y` of the area. It is called for one row after another.
  using Scorer = std::function<void(int64_t y, Score* scores)>;

  /// The corners from top to bottom, and then from left to right.
  [[nodiscard]] std::vector<Corner> run(Team& team) const;

  Rectangle area;
  /// A corner's score is above this, which is not negative.
  Score floor = 0;
  /// Otherwise a corner need not outdo its neighbours.
  bool wants_peaks = true;
  int64_t scratch_bytes = 0;
  /// For one strip of rows.
  std::function<Scorer(std::uint8_t* scratch)> make_scorer;
};

/// Gives a virtual array that has no capacity room for `most` corners.
void make_room_for_corners(const Call& call, Wanted wanted, int index, int64_t most);

/// The array at `index` gets as many as it has room for, and the scalar after it their full count.
void report_corners(const Call& call, int index, std::span<const Corner> corners);

}  // namespace keener::vx
