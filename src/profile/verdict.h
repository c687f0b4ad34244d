// From figures to why the job is slow. docs/profile.md states each rule.
#pragma once

#include "profile/summary.h"

namespace keener::profile {

/// As a shell would take it for one word.
std::string shell_word(std::string_view text);

/// What a verdict's next command needs.
struct Context {
  /// The program, as `keener bind` takes it: "--pid 7" or "-- COMMAND".
  std::string job;
  std::string folder;
};

std::vector<Verdict> verdicts_on(const Recording& recording, const Summary& summary,
                                 const Context& context);

}  // namespace keener::profile
