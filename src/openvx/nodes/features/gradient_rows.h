// The gradients in the rows around a pixel, for Canny and Harris.
#pragma once

#include <algorithm>

#include "openvx/nodes/features/loops.h"
#include "openvx/nodes/strips.h"
#include "openvx/nodes/window.h"

namespace keener::vx {

/// A plain value that makes GradientRows. They reach `margin` beyond the area on every side.
struct GradientShape {
  GradientShape(const Image& image, const vx_border_t& border, int sobel_radius, int extra)
      : pixels(image.input()),
        neighbourhood(image, border, Reach::of_radius(sobel_radius + extra)),
        radius(sobel_radius),
        margin(extra) {}

  /// The pixels around which all gradients are valid.
  [[nodiscard]] const Rectangle& area() const { return neighbourhood.valid; }
  [[nodiscard]] int rows() const { return 2 * margin + 1; }
  [[nodiscard]] int64_t width() const { return area().x.size() + 2 * margin; }

  PlaneView pixels;
  Neighbourhood neighbourhood;
  int radius;
  int margin;
};

/// A ring, in which each row is worked out once. Gradients points to a row of First and of Second.
template <typename Gradients, typename First, typename Second>
class GradientRows {
 public:
  using Differentiate = void (*)(const uint8_t* const*, int64_t, SobelColumns, Gradients);

  static int64_t scratch_bytes(const GradientShape& shape) {
    return shape.neighbourhood.scratch_bytes() + 2 * ScratchRows::bytes<int16_t>(shape.width()) +
           shape.rows() * (ScratchRows::bytes<First>(shape.width()) +
                           ScratchRows::bytes<Second>(shape.width()));
  }

  GradientRows(const GradientShape& shape, Differentiate differentiate, uint8_t* scratch)
      : shape_(shape),
        differentiate_(differentiate),
        window_(shape.neighbourhood, shape.pixels, scratch) {
    ScratchRows spare(scratch + shape.neighbourhood.scratch_bytes(), shape.width());
    columns_ = {spare.take<int16_t>(), spare.take<int16_t>()};
    for (int row = 0; row < shape.rows(); ++row) {
      ring_[row] = {spare.take<First>(), spare.take<Second>()};
    }
  }

  /// From the top row. After the first call, `y` goes up by one each time.
  const Gradients* around(int64_t y) {
    const uint8_t* const* const padded = window_.around(y);
    const int count = shape_.rows();
    std::rotate(ring_.begin(), ring_.begin() + 1, ring_.begin() + count);
    for (int row = is_filled_ ? count - 1 : 0; row < count; ++row) {
      std::array<const uint8_t*, most_rows> taps{};
      for (int tap = 0; tap <= 2 * shape_.radius; ++tap) {
        taps[tap] = padded[row + tap] + shape_.area().x.begin;
      }
      differentiate_(taps.data(), shape_.width(), columns_, ring_[row]);
    }
    is_filled_ = true;
    return ring_.data();
  }

 private:
  static constexpr int most_rows = 2 * most_feature_radius + 1;

  const GradientShape& shape_;
  Differentiate differentiate_;
  Window window_;
  SobelColumns columns_{};
  std::array<Gradients, most_rows> ring_{};
  bool is_filled_ = false;
};

}  // namespace keener::vx
