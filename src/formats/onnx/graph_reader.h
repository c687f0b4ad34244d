// From a model's messages to a Graph: subgraphs become bodies, and functions are written out.
#pragma once

#include "formats/model_file.h"
#include "formats/onnx/tensors.h"

namespace keener::onnx {

/// All but the metadata. The model has a graph.
ModelFile read_graph(const ModelMessage& model, TensorReader tensors,
                     std::span<const CustomOperator> operators);

}  // namespace keener::onnx
