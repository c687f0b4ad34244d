// QuantizedMatMul by a right side that is computed, or is a batch: attention's two products.
#pragma once

#include "devices/cpu/implementation.h"

namespace keener::cpu {

bool suits_computed_dots(const Workload& workload);
Schedule guess_computed_dots(const Workload& workload, const Machine& machine);
std::unique_ptr<Step> build_computed_dots(const BuildRequest& request);

}  // namespace keener::cpu
