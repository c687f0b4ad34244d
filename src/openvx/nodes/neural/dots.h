// The inner loop of every sum of products.
#pragma once

#include "openvx/pixels/dispatch.h"

namespace keener::vx {

/// Each item of a row is loaded once for this many columns.
inline constexpr int dot_columns = 4;

template <typename T>
struct DotLoops {
  /// The exact dot products of a row with `dot_columns` columns, which lie one after the other.
  /// Those are 16 bits wide because x86 multiplies and adds pairs of such in one instruction.
  void (*dots)(const T* row, const int16_t* columns, int64_t depth, int64_t* sums);
};

}  // namespace keener::vx
