#include "ops/operator.h"

#include <algorithm>

#include "ops/rules.h"

namespace keener {
namespace {

void require_arity(const Operator& op, const ShapeQuery& query) {
  if (std::ssize(query.inputs) > op.max_inputs) {
    reject("it has {} inputs, but takes at most {}", query.inputs.size(), op.max_inputs);
  }
  std::size_t required = op.min_inputs;
  if (op.max_inputs == any_number) required = std::max(required, query.inputs.size());
  for (std::size_t index = 0; index < required; ++index) {
    if (!query.has(index)) reject("input {} is missing", index);
  }
  if (query.output_count == 0) reject("it has no output");
  if (query.output_count > static_cast<std::size_t>(op.max_outputs)) {
    reject("it has {} outputs, but gives at most {}", query.output_count, op.max_outputs);
  }
}

/// What every tensor must obey, so that no rule need check it.
void require_possible(const Dims& shape) {
  if (shape.size() > max_rank) {
    fail(ErrorKind::unsupported, "its result has {} axes; the limit is {}", shape.size(), max_rank);
  }
  int64_t count = 1;
  for (const Dim& size : shape) {
    const int64_t number = size.number().value_or(1);
    if (number < 0) reject("its result would have the shape {}", shape_text(shape));
    count = checked_multiply(count, std::max<int64_t>(number, 1));
  }
}

std::vector<ValueInfo> apply_shape_rule(const Operator& op, const ShapeQuery& query) {
  require_arity(op, query);
  if (op.infer == nullptr) return std::vector<ValueInfo>(query.output_count);
  for (const ValueInfo* input : query.inputs) {
    if (input != nullptr && !input->is_known()) return std::vector<ValueInfo>(query.output_count);
  }
  std::vector<ValueInfo> outputs = op.infer(query);
  outputs.resize(query.output_count);
  for (const ValueInfo& output : outputs) require_possible(output.shape);
  return outputs;
}

std::vector<Tensor> apply_reference(const Operator& op, const Node& node,
                                    std::span<const Tensor> inputs) {
  std::vector<ValueInfo> infos(inputs.size());
  std::vector<const ValueInfo*> present(inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (!inputs[index]) continue;
    if (inputs[index].is_sequence() && op.infer != nullptr) {
      reject("input {} is a sequence, but must be a tensor", index);
    }
    infos[index] = {.type = inputs[index].type(), .shape = to_dims(inputs[index].shape())};
    if (op.parameters.contains(index)) infos[index].tensor = inputs[index];
    present[index] = &infos[index];
  }
  const auto results = apply_shape_rule(op, {node.attributes, present, node.outputs.size()});

  std::vector<Tensor> outputs(results.size());
  bool has_work = op.data_dependent;
  for (std::size_t index = 0; index < results.size() && !op.data_dependent; ++index) {
    std::optional<Shape> shape = to_numbers(results[index].shape);
    if (!results[index].is_known() || !shape) reject("its inputs do not decide its result's shape");
    outputs[index] = Tensor(results[index].type, std::move(*shape));
    has_work = has_work || outputs[index].size() > 0;
  }
  if (has_work) op.compute({node.attributes, inputs, outputs});
  return outputs;
}

}  // namespace

std::vector<ValueInfo> infer_outputs(const Node& node, std::span<const ValueInfo* const> inputs) {
  const Operator& op = operator_of(node);
  const ShapeQuery query{node.attributes, inputs, node.outputs.size()};
  return with_context([&] { return node.describe(); }, [&] { return apply_shape_rule(op, query); });
}

std::vector<Tensor> evaluate(const Node& node, std::span<const Tensor> inputs) {
  const Operator& op = operator_of(node);
  return with_context([&] { return node.describe(); },
                      [&] { return apply_reference(op, node, inputs); });
}

Tensor evaluate_one(std::string_view op, const std::vector<Tensor>& inputs,
                    const Attributes& attributes) {
  const Node node{.op = std::string(op), .outputs = {no_value}, .attributes = attributes};
  return evaluate(node, inputs).front();
}

}  // namespace keener
