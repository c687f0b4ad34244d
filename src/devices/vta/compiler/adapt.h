#pragma once

#include "graph/graph.h"

namespace keener::vta {

/// Rewrites a simplified graph so that the card can take more of it, or take it faster:
///  - a mean over whole images of bytes becomes a pool;
///  - weights' zero points that are all 0 go;
///  - a dense layer on a flattened image becomes a convolution;
///  - a strided convolution on a few channels becomes a plain one on patches, to fill more lanes;
///  - a product that the ALU cannot finish gives its exact sums, and the CPU does the rest.
void adapt_graph(Graph& graph);

}  // namespace keener::vta
