#pragma once

#include "graph/graph.h"

namespace keener::converter {

/// Simplifies a graph whose inputs have fixed shapes, and says as much of it as can be in the
/// operators that have rules. Layer norm, attention and activations become one node each.
void make_expressible(Graph& graph);

}  // namespace keener::converter
