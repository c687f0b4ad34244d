// The nodes that take an epilogue.
#pragma once

#include "ops/formula.h"
#include "ops/quantized_linear.h"
#include "passes/rewriter.h"
#include "passes/shapes.h"

namespace keener {

/// The convolution or matrix product that makes `id`, if that is float32 and has no second reader.
inline const Node* linear_producer(const Rewriter& graph, ValueId id) {
  const Node* node = graph.producer(id);
  if (node == nullptr || graph.reader_count(id) != 1 || !is_float32(graph.info(id))) return nullptr;
  const std::string_view op = plain_op(node->op);
  const bool is_product = op == "MatMul" && graph.info(node->inputs[1]).rank() >= 2;
  return is_product || op == "Conv" || op == "ConvTranspose" ? node : nullptr;
}

inline int64_t channel_axis_of(const Rewriter& graph, const Node& linear) {
  return plain_op(linear.op) == "MatMul" ? graph.info(linear.outputs[0]).rank() - 1 : 1;
}

/// Whether `term`, broadcast against the node's result, is one number or one for each channel.
inline bool varies_by_channel_alone(const Rewriter& graph, const Node& linear, ValueId term) {
  const Dims& result = graph.info(linear.outputs[0]).shape;
  const Dims& shape = graph.info(term).shape;
  const int64_t axis = channel_axis_of(graph, linear);
  const int64_t missing_axes = std::ssize(result) - std::ssize(shape);
  if (!result[axis].is_number() || missing_axes < 0) return false;
  for (int64_t i = 0; i < std::ssize(shape); ++i) {
    if (shape[i] != 1 && (missing_axes + i != axis || shape[i] != result[axis])) return false;
  }
  return true;
}

inline bool has_activation(const Node& linear) {
  return Epilogue::read(linear.attributes).activation.function != Function::identity;
}

inline bool has_residual(const Node& linear) {
  return linear.input(Epilogue::residual_input) != no_value;
}

/// Beyond a bias.
inline bool has_epilogue(const Node& linear) {
  return has_activation(linear) || has_residual(linear) || read_rounding(linear.attributes);
}

}  // namespace keener
