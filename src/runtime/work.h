// How much a step has to do, for setting its time against a machine's roofs.
#pragma once

#include "runtime/workload.h"

namespace keener {

struct Work {
  /// A multiply-add is two. Winograd's counts the products that it really does. An element-wise
  /// function counts one for each element, however long it is.
  double operations = 0;
  /// Of its inputs and outputs, each once.
  double bytes = 0;
  /// "f32", "bf16" or "int8".
  std::string_view arithmetic = "f32";
};

Work work_of(const Workload& workload, const Schedule& schedule);

}  // namespace keener
