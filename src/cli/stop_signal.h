// Turning Ctrl-C into a request to stop.
#pragma once

namespace keener::cli {

/// From now on the first SIGINT or SIGTERM is only noted, and a second ends the process.
void note_stop_signals();

bool stop_was_signalled();

}  // namespace keener::cli
