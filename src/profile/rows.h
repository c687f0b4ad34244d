#pragma once

#include "profile/summary.h"

namespace keener::profile {

/// Sets the summary's steps and tasks, against its roofs.
void add_rows(const Recording& recording, Summary& summary);

}  // namespace keener::profile
