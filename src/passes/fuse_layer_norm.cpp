#include <algorithm>

#include "ops/axes.h"
#include "ops/reduce.h"
#include "passes/passes.h"
#include "passes/pattern.h"
#include "passes/shapes.h"

namespace keener {
namespace {

/// The first axis of a mean that keeps its rank and covers all the axes from there on.
std::optional<int64_t> trailing_axis(const Rewriter& graph, ValueId mean) {
  const Node& node = *graph.producer(mean);
  const Tensor axes = graph.constant(node.input(1));
  const int64_t rank = graph.info(node.inputs[0]).rank();
  if ((node.input(1) != no_value && !axes) || graph.info(mean).rank() != rank) return std::nullopt;
  const std::vector<bool> reduced = reduced_axes(node.attributes, axes, rank);
  const int64_t first = std::ranges::find(reduced, true) - reduced.begin();
  if (first == rank || std::ranges::count(reduced, true) != rank - first) return std::nullopt;
  return first;
}

Rewriter::Replacement fuse_core(Rewriter& graph, const Node& node) {
  static const Pattern x;
  static const Pattern epsilon;
  static const Pattern mean("ReduceMean", {x});
  static const Pattern deviation = x - mean;
  static const Pattern square = Pattern::either({deviation * deviation, {"Pow", {deviation, 2}}});
  static const Pattern variance("ReduceMean", {square});
  static const Pattern normalized = deviation / Pattern("Sqrt", {variance + epsilon});

  const std::optional<Match> match = Match::find(graph, normalized, node.outputs[0]);
  if (!match || graph.info(node.outputs[0]).rank() != graph.info((*match)[x]).rank()) return {};
  const std::optional<int64_t> axis = trailing_axis(graph, (*match)[mean]);
  const std::optional<float> small = graph.scalar((*match)[epsilon]);
  if (!axis || !small || axis != trailing_axis(graph, (*match)[variance])) return {};
  return {graph.add("LayerNormalization", {(*match)[x]}, {{"axis", *axis}, {"epsilon", *small}})};
}

/// A following Mul becomes the scale, and an Add the bias.
Rewriter::Replacement fuse_affine(Rewriter& graph, const Node& node) {
  const std::size_t slot = node.op == "Mul" ? 1 : 2;
  for (const int side : {0, 1}) {
    const Node* norm = graph.sole_producer(node.inputs[side], "LayerNormalization");
    const ValueId term = node.inputs[1 - side];
    if (norm == nullptr || !graph.value(term).constant || norm->input(slot) != no_value ||
        norm->input(2) != no_value) {
      continue;
    }
    const Dims& shape = graph.info(node.inputs[side]).shape;
    const int64_t axis = normalize_axis(norm->attributes.integer("axis", -1), std::ssize(shape));
    if (graph.info(term).shape != Dims(shape.begin() + axis, shape.end())) continue;
    return {graph.add(norm->op, with_input(norm->inputs, slot, term), norm->attributes)};
  }
  return {};
}

}  // namespace

void fuse_layer_norm(Graph& graph) {
  Rewriter::apply(graph, [](Rewriter& rewriter, const Node& node) -> Rewriter::Replacement {
    if (node.op != "Div" && node.op != "Mul" && node.op != "Add") return {};
    if (!is_float32(rewriter.info(node.outputs[0]))) return {};
    return node.op == "Div" ? fuse_core(rewriter, node) : fuse_affine(rewriter, node);
  });
}

}  // namespace keener
