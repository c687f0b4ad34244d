// A model as one kernel, which runs on the engine.
#pragma once

#include "openvx/graph/definition.h"

namespace keener::vx {

/// `type` is "onnx" or "nnef", and `url` a path or a file URL. Its parameters are the model's
/// inputs, and then its outputs.
Definition imported_kernel(Context& context, std::string_view type, std::string_view url);

}  // namespace keener::vx
