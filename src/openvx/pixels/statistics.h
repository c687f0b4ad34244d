// Loops that sum up a row, which is no longer than 2^15 pixels.
#pragma once

#include "openvx/pixels/dispatch.h"

namespace keener::vx {

struct StatisticsLoops {
  struct Moments {
    uint32_t sum;
    uint32_t sum_of_squares;
  };
  Moments (*moments)(const uint8_t* row, int64_t count);

  struct Extremes {
    int lowest;
    int highest;
  };
  /// These two are indexed by whether the pixels have 16 bits.
  Extremes (*extremes[2])(const void* row, int64_t count);
  int64_t (*count_equal[2])(const void* row, int64_t count, int value);

  /// Each result is the one above it, and all of the row up to it.
  void (*integrate)(const uint8_t* row, const uint32_t* above, int64_t count, uint32_t* target);
  void (*map)(const uint8_t* table, const uint8_t* row, int64_t count, uint8_t* target);
};

}  // namespace keener::vx
