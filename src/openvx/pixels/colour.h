// Loops that take rows apart into channels, change those, and put them together again.
#pragma once

#include "openvx/pixels/dispatch.h"

namespace keener::vx {

/// The shares of red and blue in luma, from which the rest of a colour space follows.
struct LumaWeights {
  float red;
  float blue;
};

struct ColourLoops {
  using Sources = const uint8_t* const*;
  using Targets = uint8_t* const*;

  /// Every second, third or fourth byte; indexed by that step.
  void (*gather[5])(const uint8_t* source, int64_t count, uint8_t* target);
  /// All three channels of RGB at once, which is faster than each by itself.
  void (*split)(const uint8_t* source, int64_t count, Targets rgb);
  /// Interleaves as many rows as the index says.
  void (*merge[5])(Sources channels, int64_t count, uint8_t* target);
  /// `count` is of the results, each from two rows; and, if `is_halved`, from two columns.
  void (*average)(Sources rows, bool is_halved, int64_t count, uint8_t* target);

  void (*to_yuv)(Sources rgb, LumaWeights weights, int64_t count, Targets yuv);
  void (*to_rgb)(Sources yuv, LumaWeights weights, int64_t count, Targets rgb);

  struct Line {
    float slope;
    float offset;
  };
  /// The results are `step` apart.
  void (*to_floats)(const uint8_t* source, Line line, int64_t count, int64_t step, float* target);
};

}  // namespace keener::vx
