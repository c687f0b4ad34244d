#pragma once

#include "passes/rewriter.h"

namespace keener::vta {

/// A network's first layer has three channels, and so would leave 13 of the 16 lanes idle. If it
/// has a stride, each patch of that size can be one pixel with more channels, under a smaller
/// window. For a quantised product whose weights are constant.
Rewriter::Replacement convolve_patches(Rewriter& graph, const Node& node);

}  // namespace keener::vta
