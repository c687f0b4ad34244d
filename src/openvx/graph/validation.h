#pragma once

#include "openvx/graph/definition.h"

namespace keener::vx {

/// Checks the arguments against the kernel's slots and its own rule, and gives virtual outputs
/// their forms.
void validate_call(const Call& call);

/// Null if it has no input that is an image.
const Image* first_input_image(const Call& call);

}  // namespace keener::vx
