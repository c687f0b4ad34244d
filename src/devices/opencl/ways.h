// Which schedules an operator may have, and which are worth trying.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "devices/opencl/hardware.h"
#include "runtime/schedule.h"

namespace keener::opencl {

struct Knob {
  int64_t Schedule::* field;
  /// Rising.
  std::vector<int64_t> values;
};

/// One algorithm for a workload.
struct Way {
  Schedule guess;
  /// The likeliest to matter first. Other fields stay as they are in the guess.
  std::vector<Knob> knobs;
  /// What the knobs must obey together, beyond the size of a group. May be empty.
  std::function<bool(const Schedule&)> allows;
  /// About how long the guess takes on a GPU, in multiply-adds of one compute unit. 0 if unknown.
  double cost = 0;
};

/// The work-items in a group.
int64_t group_size(const Schedule& schedule);

/// The powers of two from 1 up to `most`.
std::vector<int64_t> powers_of_two(int64_t most);
/// The least power of two that is not below `wanted`, or else the greatest within `most`.
int64_t power_near(int64_t wanted, int64_t most);

/// Device::accepts.
bool is_among(std::span<const Way> ways, const Hardware& hardware, const Schedule& schedule);
/// Device::neighbours: the other algorithms, a turn of one knob, and a trade of rows for columns.
std::vector<Schedule> neighbours_among(std::span<const Way> ways, const Hardware& hardware,
                                       const Schedule& present);

}  // namespace keener::opencl
