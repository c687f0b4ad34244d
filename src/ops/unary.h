// What activations' attributes mean, for their references and for the passes.
#pragma once

#include "ops/formula.h"

namespace keener {

Formula leaky_relu_formula(const Attributes& attributes);
Formula hard_sigmoid_formula(const Attributes& attributes);
Formula swish_formula(const Attributes& attributes);
/// Throws if `approximate` is unknown.
Formula gelu_formula(const Attributes& attributes);

}  // namespace keener
