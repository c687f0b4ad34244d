// The model's assumptions about time: what each instruction costs, and what it waits for.
#pragma once

#include <vector>

#include "devices/vta/card/stream.h"

namespace keener::vta {

/// To decode any instruction, and to fill a pipeline.
inline constexpr int64_t issue_cycles = 4;
/// From a transfer's request to its first byte.
inline constexpr int64_t latency_cycles = 32;
/// What one module can move in a cycle, and the least that the memory delivers: a DDR4 burst.
inline constexpr int64_t burst_bytes = 64;

/// The modules, and then the ALU where it works beside the compute module's GEMM.
inline constexpr int alu_unit = module_count;
inline constexpr int unit_count = module_count + 1;

template <typename T>
using PerUnit = std::array<T, unit_count>;

struct Task {
  /// First these pass, whatever else goes on.
  int64_t fixed_cycles = 0;
  /// Then these, or more if the memory cannot deliver the bytes that fast.
  int64_t moving_cycles = 0;
  int64_t bytes = 0;
  /// How many of each unit's tasks must be done before it starts.
  PerUnit<int> after{};
};

struct Tasks {
  PerUnit<std::vector<Task>> of_unit;
  int64_t gemm_steps = 0;
  int64_t alu_steps = 0;
};

enum class Units { serial, parallel };

/// Throws, naming the instruction, if one unit alone would pass `cycle_limit`. In parallel, GEMM
/// and ALU wait for each other only where they share rows, as the micro-ops in `memory` tell.
Tasks tasks_of(const Stream& stream, Units units, const uint8_t* memory, int64_t cycle_limit);

}  // namespace keener::vta
