// Loops that read an image between its pixels.
#pragma once

#include "openvx/pixels/dispatch.h"

namespace keener::vx {

struct SamplingLoops {
  /// The weights of the second row and of the second column are out of 2 to these.
  static constexpr int row_weight_bits = 8;
  static constexpr int column_weight_bits = 15;

  /// For each of `count` results: its first source column, and its weight for the next.
  struct Columns {
    const int32_t* firsts;
    const int32_t* weights;
    int64_t count;
  };

  void (*pick)(const uint8_t* row, const Columns& columns, uint8_t* target);
  void (*blend_rows)(const uint8_t* const* rows, uint16_t weight, int64_t count, uint16_t* blended);
  void (*blend_columns)(const uint16_t* blended, const Columns& columns, uint8_t* target);
  /// Each of `count` results is the mean of 2x2 pixels.
  void (*halve)(const uint8_t* const* rows, int64_t count, uint8_t* target);
  void (*add_weighted)(const uint8_t* row, float weight, int64_t count, float* sums);

  /// The pixels that a warp may read. Around them is `border`, or else the nearest.
  struct Source {
    const uint8_t* first;
    int32_t stride;
    int32_t left;
    int32_t top;
    int32_t width;
    int32_t height;
    bool has_constant_border;
    uint8_t border;
  };

  /// So many places fit the first cache, with all that is worked out from them.
  static constexpr int64_t most_places = 256;
  struct Places {
    float x[most_places];
    float y[most_places];
    int64_t count;
  };

  /// Along a row of the target, each of x, y and their divisor is `start` + `step` * column.
  struct Ray {
    float start[3];
    float step[3];
  };

  /// These three fill in `places.count` places.
  void (*affine)(const Ray& ray, int32_t first_column, Places& places);
  void (*perspective)(const Ray& ray, int32_t first_column, Places& places);
  void (*listed)(const float* pairs, Places& places);

  using Sample = void (*)(const Source& source, const Places& places, uint8_t* target);
  Sample nearest;
  Sample bilinear;
};

}  // namespace keener::vx
