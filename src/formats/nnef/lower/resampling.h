#pragma once

#include "formats/nnef/lower/arguments.h"

namespace keener::nnef {

/// Where the points of a resampled axis lie among those of the original.
enum class Sampling { symmetric, asymmetric, aligned };

Sampling read_sampling(const Arguments& call, std::string_view name);

/// One positive number for each spatial axis of the call's input, after a 1 for each other axis.
Integers spatial_factors(const Arguments& call, std::string_view name);

}  // namespace keener::nnef
