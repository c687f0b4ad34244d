// A Gaussian blur, worked out only at the pixels that a smaller image keeps.
#pragma once

#include "openvx/nodes/pyramids/loops.h"
#include "openvx/nodes/window.h"

namespace keener::vx {

/// Halving keeps the even pixels, so that coordinates just double from level to level. Any other
/// ratio keeps those nearest to the target's centres.
template <typename Pixel>
class Reduction {
 public:
  /// `from` and `to` are the bounds of the two images.
  Reduction(const Rectangle& from, const Rectangle& to, const Surround& surround,
            int radius = pyramid_radius);

  /// The target's pixels that are taken at least `margin` inside this part of the source.
  [[nodiscard]] Rectangle taken_from(const Rectangle& part, int64_t margin) const;
  /// The source's rows for these of the target.
  [[nodiscard]] Range needs(Range rows) const;
  [[nodiscard]] int64_t scratch_bytes() const;

  void run(const PlaneView& source, const PlaneView& target, Range rows,
           std::uint8_t* scratch) const;
  void run(const PlaneView& source, const PlaneView& target, Team& team) const;

 private:
  using Sum = typename PyramidLoops<Pixel>::Sum;

  struct Axis {
    int64_t from;
    int64_t to;

    [[nodiscard]] bool is_halved() const { return to == (from + 1) / 2; }
    [[nodiscard]] int64_t source_of(int64_t index) const;
    /// The first index that is taken from `source` or later.
    [[nodiscard]] int64_t first_from(int64_t source) const;
  };

  void sum_columns(const PlaneView& source, int64_t y, const Pixel* constants, Sum* sums) const;

  Axis across_;
  Axis down_;
  Surround surround_;
  int radius_;
  typename PyramidLoops<Pixel>::Blur blur_;
  /// Those that are kept, unless the width is halved.
  std::vector<std::uint16_t> columns_;
};

}  // namespace keener::vx
