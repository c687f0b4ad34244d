// Loops over the rows of a Window, which may be read for a whole vector past their ends.
#pragma once

#include "openvx/pixels/dispatch.h"

namespace keener::vx {

struct FilterLoops {
  using Rows = const uint8_t* const*;
  /// Of 3x3 pixels. `scratch` has room for `count` words and three cache lines.
  using Small = void (*)(Rows rows, int64_t count, void* scratch, void* target);

  Small box;
  Small gaussian;
  Small median;
  Small dilate;
  Small erode;
  Small slope_across;
  Small slope_down;

  /// Each tap is a row, already moved across. Convolutions take them in threes.
  struct Taps {
    Rows rows;
    const int16_t* weights;
    int count;
  };
  static constexpr int tap_group = 3;

  /// Divides by 2^shift, towards zero. `scratch` has room for `count` sums of 32 bits.
  using Convolve = void (*)(const Taps& taps, int shift, int64_t count, void* scratch,
                            void* target);
  /// By whether the sums need 32 bits, and then by whether the target has 16.
  Convolve convolve[2][2];

  using Select = void (*)(const Taps& taps, int64_t count, uint8_t* target);
  Select least;
  Select most;
  Select middle;
};

}  // namespace keener::vx
