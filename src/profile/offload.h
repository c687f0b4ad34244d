// Where the time goes between the host and the device, and between one run and the next.
#pragma once

#include "profile/summary.h"

namespace keener::profile {

/// A kernel that is over sooner takes about as long to launch as to run.
inline constexpr int64_t tiny_kernel_nanoseconds = 20'000;

/// Nothing if no task ran.
std::optional<Offload> offload_of(const Recording& recording);

/// How long the threads that run models compute between their runs.
double host_work_ms(const Recording& recording);

}  // namespace keener::profile
