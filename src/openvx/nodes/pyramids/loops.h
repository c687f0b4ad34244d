// The loops on rows that make one level of a pyramid from another. Each filter is a pass down the
// columns into a row of sums, whose ends the caller extends, and then a pass along that row.
#pragma once

#include <type_traits>

#include "openvx/pixels/dispatch.h"

namespace keener::vx {

/// Of the 5x5 Gaussian.
inline constexpr int pyramid_radius = 2;

/// Pixel is uint8_t or int16_t.
template <typename Pixel>
struct PyramidLoops {
  /// Holds 256 times a pixel.
  using Sum = std::conditional_t<sizeof(Pixel) == 1, uint16_t, int32_t>;
  using BlurRow = void (*)(const Sum* sums, int64_t count, Pixel* target);

  struct Blur {
    void (*columns)(const Pixel* const* rows, int64_t count, Sum* sums);
    BlurRow at_every_pixel;
    BlurRow at_even_pixels;
  };
  /// By radius.
  Blur blur[pyramid_radius + 1];

  /// From the three small rows around a large one, by whether that is odd.
  void (*expand_columns[2])(const Pixel* const* rows, int64_t count, Sum* sums);
  /// Makes two pixels of each sum.
  void (*expand_row)(const Sum* sums, int64_t count, int16_t* expanded);
  void (*subtract)(const Pixel* level, const int16_t* expanded, int64_t count, int16_t* detail);
  void (*add)(const int16_t* detail, const int16_t* expanded, int64_t count, Pixel* level);
};

}  // namespace keener::vx
