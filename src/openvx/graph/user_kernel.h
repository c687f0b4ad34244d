#pragma once

#include "openvx/graph/definition.h"

namespace keener::vx {

struct UserFunctions {
  vx_kernel_f run;
  vx_kernel_validate_f validate;
};

/// Its slots are still to be declared.
Definition user_kernel(const std::string& name, vx_enum id, vx_uint32 parameters,
                       UserFunctions functions);

}  // namespace keener::vx
