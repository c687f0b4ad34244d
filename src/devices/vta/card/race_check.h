// Finds two instructions that touch the same data with no token between them.
#pragma once

#include <unordered_map>

#include "devices/vta/card/hazards.h"

namespace keener::vta {

/// The most memory, in whole pages, that a program under check may store to.
inline constexpr int64_t most_checked_bytes = int64_t{64} << 20;

class RaceCheck {
 public:
  explicit RaceCheck(const Stream& stream);

  /// Call it with each turn, in the stream's order. Throws on a race with an earlier one.
  void inspect(const Turn& turn, std::span<const MicroOp> micro_ops);

 private:
  void touch_memory(const Instruction& instruction);

  const Stream& stream_;
  Hazards hazards_;
  /// Only what is stored to can race. For each such page: its first row in `hazards_`.
  std::unordered_map<int64_t, int64_t> pages_;
};

}  // namespace keener::vta
