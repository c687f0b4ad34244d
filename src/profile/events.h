#pragma once

#include "base/trace_log.h"
#include "profile/recording.h"

namespace keener::profile {

/// Adds what a TraceLog's cells tell, with every time on the host's clock and counted from
/// `origin`. The program could write anything there, so what makes no sense is left out. The
/// recording's duration must be set. Returns the time that the OpenCL layer says it has taken.
int64_t add_events(std::span<const TraceEvent> cells, int64_t origin, Recording& recording);

}  // namespace keener::profile
