// Loops in which each pixel depends only on the pixels at its own place.
#pragma once

#include "openvx/pixels/dispatch.h"

namespace keener::vx {

enum class PointOperation {
  absolute_difference,
  add,
  subtract,
  multiply,
  bitwise_and,
  bitwise_or,
  bitwise_xor,
  bitwise_not,
  magnitude,
  phase,
  shift,
  look_up,
  threshold,
  weighted_average,
};

/// Each operation reads the members that concern it.
struct PointJob {
  PointOperation operation;
  /// Of 16 signed bits, and not bytes. With one input, `right` is `left`.
  bool is_left_wide = false;
  bool is_right_wide = false;
  bool is_target_wide = false;

  bool saturates = false;
  bool rounds = false;
  float scale = 0;
  /// To the left if positive.
  int shift = 0;
  /// A threshold's range, or the inputs that a table has entries for. Both ends count.
  int lowest = 0;
  int highest = 0;
  uint8_t when_true = 0;
  uint8_t when_false = 0;
  /// The entry for `lowest`.
  const void* table = nullptr;
};

struct PointLoops {
  using Loop = void (*)(const PointJob& job, const void* left, const void* right, int64_t count,
                        void* target);
  Loop (*choose)(const PointJob& job);
};

}  // namespace keener::vx
