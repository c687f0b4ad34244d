// ONNX has several forms of a quantised model, and graph.quant can say one: real tensors, each
// quantised and dequantised again. These passes bring the others to that.
#pragma once

#include "graph/graph.h"

namespace keener::converter {

/// QLinearConv and QLinearMatMul. It comes before shapes are inferred, which would expand them.
void dequantize_qlinear_layers(Graph& graph);

/// Integer products, and the operators that move bytes from one conversion to the next.
void dequantize_the_rest(Graph& graph);

}  // namespace keener::converter
