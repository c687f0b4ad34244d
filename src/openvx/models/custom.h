// An NNEF model's own operations, which user kernels named custom.nnef.NAME carry out.
#pragma once

#include <filesystem>

#include "keener/custom_operator.h"
#include "openvx/objects/context.h"

namespace keener::vx {

/// Those that the model declares, and for which the context has a kernel now.
std::vector<CustomOperator> custom_operators(Context& context, const std::filesystem::path& model);

}  // namespace keener::vx
