#pragma once

#include "ops/expansion.h"

namespace keener::converter {

/// Writes a Recurrence of a fixed length out, step by step. It leaves one whose sequences have
/// lengths of their own, or whose activations are rare.
void unroll_recurrence(Expansion& node);

}  // namespace keener::converter
