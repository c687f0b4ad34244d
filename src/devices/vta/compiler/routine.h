// A layer's instructions for one image, before its operands have addresses.
#pragma once

#include "devices/vta/link/workspace.h"

namespace keener::vta {

/// What a transfer's `dram_base` counts from.
enum Base : int { input_base, residual_base, output_base, constants_base, micro_ops_base };
inline constexpr int base_count = micro_ops_base + 1;

/// In bytes.
using Bases = std::array<int64_t, base_count>;

/// It starts and ends with all three modules idle and no token waiting, so any number of them in a
/// row, and then a FINISH, are a program.
struct Routine {
  struct Line {
    Instruction instruction;
    Base base = input_base;
  };

  /// No other routine of this process has the same.
  int64_t id = 0;
  std::vector<Line> lines;
  /// Of its GEMM and ALU instructions, and the rows that it moves.
  int64_t work = 0;
  std::shared_ptr<Region> constants;
  std::shared_ptr<Region> micro_ops;
};

}  // namespace keener::vta
