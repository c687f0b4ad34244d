#include <algorithm>
#include <utility>

#include "ops/coding.h"
#include "ops/elements.h"
#include "ops/operator.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace keener {
namespace {

/// A small file can describe huge constants by Expand or Range. Folding adds at most this many
/// elements to a model, and leaves the rest to be computed in each run.
constexpr int64_t total_growth = int64_t{1} << 23;

/// Nothing if the size is not a number.
std::optional<int64_t> total_elements(const Rewriter& graph, const std::vector<ValueId>& ids) {
  Dim total = 0;
  for (const ValueId id : ids) {
    if (id == no_value) continue;
    if (!graph.info(id).is_known()) return std::nullopt;
    total = total + product(graph.info(id).shape);
  }
  return total.number();
}

/// Takes what the node adds out of `allowance`.
bool admit(const Rewriter& graph, const Node& node, int64_t& allowance) {
  if (!graph.reads_only_constants(node)) return false;
  const Operator& op = operator_of(node);
  if (op.infer == nullptr || op.is_impure) return false;
  if (op.data_dependent) return true;
  const std::optional<int64_t> made = total_elements(graph, node.outputs);
  if (!made) return false;
  const int64_t growth = *made - total_elements(graph, node.inputs).value_or(0);
  if (growth <= max_tracked_elements) return true;
  if (growth > allowance) return false;
  allowance -= growth;
  return true;
}

/// Values that only matrix products read, as their right side. Packing transposes those for free,
/// whereas folding a Transpose would hold the largest weights of a model twice.
std::vector<bool> find_weight_matrices(const Graph& graph) {
  std::vector<bool> is_weights(graph.values.size(), true);
  for (const Node& node : graph.nodes) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const bool is_right_side = node.op == "MatMul" && i == 1;
      if (node.inputs[i] != no_value && !is_right_side) is_weights[node.inputs[i]] = false;
    }
  }
  for (const Port& output : graph.outputs) is_weights[output.value] = false;
  return is_weights;
}

bool is_large_matrix(const ValueInfo& info) {
  constexpr int64_t large = int64_t{1} << 16;
  return info.type == DataType::float32 && info.rank() == 2 && product(info.shape).number() > large;
}

Rewriter::Replacement fold_values(Rewriter& graph, const Node& node) {
  std::vector<Tensor> inputs;
  for (const ValueId id : node.inputs) inputs.push_back(graph.constant(id));
  Rewriter::Replacement constants;
  for (Tensor& output : evaluate(node, inputs)) {
    constants.push_back(graph.add_constant(std::move(output)));
  }
  return constants;
}

/// Uses what the shape rule has worked out about the elements.
Rewriter::Replacement fold_elements(Rewriter& graph, const Node& node) {
  if (node.outputs.size() != 1 || node.op == "Dims") return {};
  const ValueInfo info = graph.info(node.outputs[0]);
  const std::optional<Shape> shape = to_numbers(info.shape);
  if (!info.elements || !shape) return {};
  if (const std::optional<Shape> numbers = to_numbers(*info.elements)) {
    return {graph.add_constant(converted(Tensor::from(*shape, *numbers), info.type))};
  }

  if (info.type != DataType::int64 ||
      !std::ranges::all_of(*info.elements, &Dim::follows_from_inputs)) {
    return {};
  }
  std::vector<ValueId> inputs = graph.graph_inputs();
  for (ValueId& id : inputs) {
    // It has no symbols, and only its place in the list counts.
    if (!graph.info(id).is_known()) id = graph.add_constant(Tensor::from<bool>({}, {false}));
  }
  return {graph.add("Dims", inputs, {{"elements", *info.elements}, {"shape", *shape}})};
}

/// Whether it widens a layer's weights, which integer kernels may want as they are.
bool widens_weights(const Rewriter& graph, const Node& node) {
  if (node.op != "DequantizeLinear" && node.op != "UnpackBits") return false;
  const ValueInfo& weights = graph.info(node.inputs[0]);
  return is_byte(weights.type) && weights.rank() >= 2;
}

/// Computed only when a device packs it, so that all the weights are never held twice.
Rewriter::Replacement fold_lazily(Rewriter& graph, const Node& node) {
  if (!graph.reads_only_constants(node)) return {};
  std::vector<std::shared_ptr<Constant>> sources;
  sources.reserve(node.inputs.size());
  for (const ValueId id : node.inputs) {
    sources.push_back(id == no_value ? nullptr : graph.value(id).constant);
  }
  const auto compute = [node, sources] {
    std::vector<Tensor> inputs;
    inputs.reserve(sources.size());
    for (const auto& source : sources) inputs.push_back(source ? source->load() : Tensor());
    return evaluate(node, inputs)[0];
  };
  const ValueInfo& result = graph.info(node.outputs[0]);
  return {graph.add_constant(std::make_shared<Constant>(
      result.type, to_numbers(result.shape).value_or(Shape()), compute))};
}

enum class ByteWeights { kept, widened };

void fold(Graph& graph, ByteWeights byte_weights) {
  int64_t allowance = total_growth;
  const std::vector<bool> is_weights = find_weight_matrices(graph);
  Rewriter::apply(graph, [&](Rewriter& rewriter, const Node& node) -> Rewriter::Replacement {
    if (node.op == "Identity") return {node.inputs[0]};
    if (rewriter.expand(node, operator_of(node).expand)) return {};
    if (widens_weights(rewriter, node)) {
      return byte_weights == ByteWeights::kept ? Rewriter::Replacement()
                                               : fold_lazily(rewriter, node);
    }
    const bool is_packed =
        node.op == "Transpose" && std::cmp_less(node.outputs[0], is_weights.size()) &&
        is_weights[node.outputs[0]] && is_large_matrix(rewriter.info(node.outputs[0]));
    return !is_packed && admit(rewriter, node, allowance) ? fold_values(rewriter, node)
                                                          : fold_elements(rewriter, node);
  });
}

}  // namespace

void fold_constants(Graph& graph) { fold(graph, ByteWeights::kept); }

void fold_weights(Graph& graph) { fold(graph, ByteWeights::widened); }

}  // namespace keener
