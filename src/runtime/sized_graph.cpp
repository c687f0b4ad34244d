#include "runtime/sized_graph.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/coding.h"
#include "ops/operator.h"

namespace keener {
namespace {

/// Their references would make a plan far slower than a run.
bool is_left_to_kernels(std::string_view op, int64_t elements) {
  constexpr int64_t few_elements = 4096;
  return op.starts_with("Conv") || op == "MatMul" || op == "ScaledAttention" ||
         op == "Recurrence" || ((op == "Chain" || op == "Resize") && elements > few_elements);
}

class Resolver {
 public:
  explicit Resolver(const Stage& stage) : stage_(stage), infos_(stage.graph.values.size()) {
    sized_.values.resize(infos_.size());
    sized_.nodes.reserve(stage.graph.nodes.size());
  }

  SizedGraph resolve(std::span<const Tensor> inputs) {
    const Graph& graph = stage_.graph;
    for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
      const Value& value = graph.values[id];
      if (!value.constant) continue;
      sized_.values[id] = {value.info.type, value.constant->shape(), value.constant,
                           value.info.tensor};
      if (stage_.needed_to_plan[id] && !value.info.tensor) set_known(id, value.constant->keep());
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const ValueId id = sized_.inputs.emplace_back(graph.inputs[i].value);
      if (stage_.needed_to_plan[id]) {
        set_known(id, inputs[i].clone());
      } else {
        set_shape(id, {.type = inputs[i].type(), .shape = to_dims(inputs[i].shape())});
      }
    }
    for (const Node& node : graph.nodes) {
      const bool is_needed = std::ranges::any_of(
          node.outputs, [&](ValueId id) { return id != no_value && stage_.needed_to_plan[id]; });
      if (!is_needed) infer(node);
      if (is_needed || take_back_if_foldable()) compute(node);
    }
    for (const Port& output : graph.outputs) sized_.outputs.push_back(output.value);
    return std::move(sized_);
  }

 private:
  void set_known(ValueId id, const Tensor& tensor) {
    set_shape(id, ValueInfo::of(tensor));
    infos_[id].tensor = tensor;
    sized_.values[id].known = tensor;
  }

  void set_shape(ValueId id, ValueInfo info) {
    std::optional<Shape> shape = to_numbers(info.shape);
    if (!info.is_known() || !shape) {
      fail(ErrorKind::unsupported, "an output's shape does not follow from the inputs");
    }
    checked_multiply(element_count(*shape), static_cast<int64_t>(size_of(info.type)));
    sized_.values[id].type = info.type;
    sized_.values[id].shape = *std::move(shape);
    infos_[id] = std::move(info);
  }

  /// Masks, positions and the like follow from sizes alone, and are better computed once for the
  /// plan than in every run. If the latest node is such, it is removed, for the caller to compute.
  bool take_back_if_foldable() {
    const SizedNode& node = sized_.nodes.back();
    if (operator_of(*node.node).is_impure) return false;
    bool follows_from_sizes = false;
    for (const ValueId id : node.inputs) {
      if (id == no_value || sized_.values[id].constant) continue;
      if (!sized_.values[id].known) return false;
      follows_from_sizes = true;
    }
    int64_t elements = 0;
    for (const ValueId id : node.outputs) {
      elements = checked_add(elements, element_count(sized_.values[id].shape));
    }
    if (!follows_from_sizes || elements > allowance_ ||
        is_left_to_kernels(plain_op(node.node->op), elements)) {
      return false;
    }
    allowance_ -= elements;
    for (const ValueId id : node.inputs) {
      if (id != no_value && !sized_.values[id].known)
        set_known(id, sized_.values[id].constant->keep());
    }
    sized_.nodes.pop_back();
    return true;
  }

  void compute(const Node& node) {
    std::vector<Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId id : node.inputs) {
      const SizedValue& value = id == no_value ? SizedValue() : sized_.values[id];
      inputs.push_back(value.known ? value.known
                                   : Tensor::borrow(value.type, value.shape, nullptr));
    }
    const std::vector<Tensor> outputs = evaluate(node, inputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (node.outputs[i] != no_value) set_known(node.outputs[i], outputs[i]);
    }
  }

  void infer(const Node& node) {
    arguments_.clear();
    for (const ValueId id : node.inputs) {
      if (id == no_value) {
        arguments_.push_back(nullptr);
      } else {
        arguments_.push_back(infos_[id].is_known() ? &infos_[id] : &stage_.graph.values[id].info);
      }
    }
    std::vector<ValueInfo> results = infer_outputs(node, arguments_);
    SizedNode& sized = sized_.nodes.emplace_back(SizedNode{&node, node.inputs, node.outputs});
    for (std::size_t i = 0; i < results.size(); ++i) {
      // A reference writes all its outputs, wanted or not.
      if (sized.outputs[i] == no_value) {
        sized.outputs[i] = static_cast<ValueId>(infos_.size());
        infos_.emplace_back();
        sized_.values.emplace_back();
      }
      with_context([&] { return node.describe(); },
                   [&] { set_shape(sized.outputs[i], std::move(results[i])); });
    }
  }

  const Stage& stage_;
  SizedGraph sized_;
  /// The elements that planning may still compute without needing to.
  int64_t allowance_ = int64_t{1} << 22;
  /// Unknown for small constants, whose ValueInfo in the graph serves.
  std::vector<ValueInfo> infos_;
  std::vector<const ValueInfo*> arguments_;
};

}  // namespace

SizedGraph resolve_sizes(const Stage& stage, std::span<const Tensor> inputs) {
  return Resolver(stage).resolve(inputs);
}

bool gives_no_elements(const SizedGraph& graph, const SizedNode& node) {
  return std::ranges::all_of(
      node.outputs, [&](ValueId id) { return element_count(graph.values[id].shape) == 0; });
}

Workload dense_workload(const SizedGraph& graph, const SizedNode& node) {
  Workload workload{node.node->op, node.node->attributes};
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    Operand& operand = workload.inputs.emplace_back();
    if (node.inputs[i] == no_value) continue;
    const SizedValue& value = graph.values[node.inputs[i]];
    operand = {value.type, Layout::dense(value.shape), value.constant != nullptr};
    if (operator_of(*node.node).parameters.contains(i)) operand.value = value.known;
  }
  for (const ValueId id : node.outputs) {
    workload.outputs.push_back({graph.values[id].type, Layout::dense(graph.values[id].shape)});
  }
  return workload;
}

}  // namespace keener
