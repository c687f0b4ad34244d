// The roofs that steps are set against.
#pragma once

#include "profile/summary.h"

namespace keener::profile {

/// One for each device and thread count on which the recording has steps. It takes some tenths of
/// a second, so do it once the program has ended. What cannot be measured is noted in the readings.
std::vector<Roof> measure_roofs(Recording& recording);

/// What a step would take at each roof, in nanoseconds.
struct Ideal {
  double computing = 0;
  double moving = 0;
};

std::optional<Ideal> ideal_of(const StepLabel& step, std::span<const Roof> roofs);

}  // namespace keener::profile
