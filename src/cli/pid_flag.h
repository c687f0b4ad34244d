#pragma once

#include <sys/types.h>

#include <vector>

#include "base/words.h"
#include "bind/device.h"
#include "cli/command_line.h"

namespace keener::cli {

/// Takes the value of --pid, or throws UsageError.
inline void add_pids(const std::string& list, std::vector<pid_t>& pids) {
  // Spaces and line breaks too, for `--pid "$(pgrep python)"`.
  for (const std::string_view word : split(list, ", \n")) {
    const std::optional<int> pid = bind::id_number(word);
    if (!word.empty() && pid.value_or(0) == 0) throw UsageError("expected pids, such as 4711");
    if (pid) pids.push_back(*pid);
  }
  if (pids.empty()) throw UsageError("expected pids, such as 4711");
}

}  // namespace keener::cli
