// The loops of the feature detectors, and of the tracker. All work on rows of `count` pixels, and
// may use a cache line beyond each end of a row of scratch.
#pragma once

#include "openvx/pixels/dispatch.h"

namespace keener::vx {

/// Gradients and blocks have a radius from 1 to this. Tables are by radius - 1.
inline constexpr int most_feature_radius = 3;
/// Of the circle around a FAST corner.
inline constexpr int fast_radius = 3;

/// Two rows of scratch, for what Sobel's filters make of each column.
struct SobelColumns {
  int16_t* sums;
  int16_t* slopes;
};

/// A mark is a byte of 0 or 1.
struct MarkLoops {
  /// Writes the index of each 1, and returns their number.
  int64_t (*list)(uint8_t* marks, int64_t count, uint16_t* indices);
};

/// Score is uint8_t or float.
template <typename Score>
struct PeakLoops {
  using Mark = void (*)(const Score* const* rows, int64_t count, Score floor, uint8_t* marks);

  /// In the middle one of three rows: the scores above `floor`.
  Mark mark_all;
  /// Only those that no neighbour exceeds, and no later neighbour equals.
  Mark mark_peaks;
};

struct FastLoops {
  /// For a corner, the least threshold at which it is none; otherwise zero.
  void (*score)(const uint8_t* centres, int64_t stride, int64_t count, uint8_t threshold,
                uint8_t* scores);
};

struct HarrisLoops {
  /// A row of each derivative.
  struct Gradients {
    float* x;
    float* y;
  };
  /// Three rows of scratch, for the sums down a block of the derivatives' products.
  struct Moments {
    float* xx;
    float* xy;
    float* yy;
  };

  /// The rows start at the filter's left edge.
  void (*differentiate[most_feature_radius])(const uint8_t* const* rows, int64_t count,
                                             SobelColumns columns, Gradients gradients);
  /// The rows start at the block's left edge.
  void (*score[most_feature_radius])(const Gradients* rows, int64_t count, Moments moments,
                                     float sensitivity, float scale, float* scores);
};

struct CannyLoops {
  /// What the output holds until the edges have been traced.
  enum Pixel : uint8_t { none = 0, weak = 1, edge = 255 };

  struct Gradients {
    /// In the narrowest type that is exact, which is at most a double. Squared for the L2 norm.
    void* magnitudes;
    int16_t* directions;
  };

  struct Filter {
    /// The rows start at the filter's left edge.
    void (*differentiate)(const uint8_t* const* rows, int64_t count, SobelColumns columns,
                          Gradients gradients);
    /// The middle one of three rows, which start a pixel to the left of the target.
    void (*classify)(const Gradients* rows, int64_t count, int32_t low, int32_t high,
                     uint8_t* target);
  };

  Filter l1[most_feature_radius];
  Filter l2[most_feature_radius];
  /// In the middle one of three rows: the weak pixels that touch an edge.
  void (*mark_links)(const uint8_t* const* rows, int64_t count, uint8_t* scratch, uint8_t* marks);
  void (*drop_weak)(uint8_t* row, int64_t count);
};

struct FlowLoops {
  /// Of a row of a window, with its rim: a multiple of any set's lanes.
  static constexpr int64_t pitch = 48;
  static constexpr int64_t longest_window = 31;

  /// Pixels from `corner`, to be interpolated at these fractions to the right and down.
  struct Samples {
    const uint8_t* corner;
    int64_t stride;
    float right;
    float down;
  };
  /// What is looked for. The grey levels have a rim of one pixel; the slopes are per pixel.
  struct alignas(64) Pattern {
    float grey[longest_window + 2][pitch];
    float x_slope[longest_window][pitch];
    float y_slope[longest_window][pitch];
  };
  /// Sums over the window of the slopes' products.
  struct Moments {
    float xx;
    float xy;
    float yy;
  };
  /// Sums over the window of each slope times the pattern's excess over the samples.
  struct Mismatch {
    float x;
    float y;
  };

  /// To interpolate a row of n, the loops read one pixel more than n rounded up to this.
  int64_t lanes;
  /// The samples start at the rim.
  Moments (*learn)(const Samples& samples, int64_t window, Pattern& pattern);
  Mismatch (*compare)(const Samples& samples, int64_t window, const Pattern& pattern);
};

}  // namespace keener::vx
