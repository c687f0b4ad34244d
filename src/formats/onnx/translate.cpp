#include "formats/onnx/translate.h"

#include <algorithm>

#include "base/error.h"
#include "base/words.h"
#include "ops/elements.h"
#include "ops/operator.h"
#include "ops/random.h"

namespace keener::onnx {
namespace {

/// An attribute that nothing reads could change the meaning, so it is refused and not ignored.
void require_form(const Node& node, const Lowering& form) {
  for (const auto& [name, value] : node.attributes.entries()) {
    if (std::ranges::count(split(form.attributes, " "), name) == 0) {
      fail(ErrorKind::unsupported, "the attribute '{}' is not supported", name);
    }
  }
  if (std::ssize(node.inputs) > form.max_inputs) {
    fail(ErrorKind::invalid_model, "it has {} inputs, but takes at most {}", node.inputs.size(),
         form.max_inputs);
  }
  std::size_t required = form.min_inputs;
  if (form.max_inputs == any_number) required = std::max(required, node.inputs.size());
  for (std::size_t index = 0; index < required; ++index) {
    if (node.input(index) == no_value) fail(ErrorKind::invalid_model, "input {} is missing", index);
  }
  if (node.outputs.empty() || std::ssize(node.outputs) > form.max_outputs) {
    fail(ErrorKind::invalid_model, "it cannot have {} outputs", node.outputs.size());
  }
}

void keep_as_it_is(Translation& translation) {
  Node& node = translation.node;
  // A compound leaves out what is not wanted.
  for (std::size_t i = 1; i < node.outputs.size() && operator_of(node).compute == nullptr; ++i) {
    if (!translation.is_read(i)) node.outputs[i] = no_value;
  }
  translation.graph.nodes.push_back(std::move(node));
}

Lowering lowering_for(const Translation& translation) {
  for (const Lowering& lowering : lowerings()) {
    if (lowering.op == translation.node.op && translation.opset < lowering.before) return lowering;
  }
  const Operator& op = operator_of(translation.node);
  return {.op = op.name,
          .lower = keep_as_it_is,
          .min_inputs = op.min_inputs,
          .max_inputs = op.max_inputs - op.fused_inputs,
          .max_outputs = op.max_outputs,
          .attributes = op.attributes};
}

}  // namespace

ValueId Translation::constant(Tensor tensor) {
  return graph.add_constant(fmt::format("{}#{}", node.origins.front(), graph.values.size()),
                            std::move(tensor));
}

ValueId Translation::constant(const Integers& list) { return constant(list_of(list)); }

ValueId Translation::add(std::string op, std::vector<ValueId> inputs, Attributes attributes) {
  const ValueId output =
      graph.add_value(fmt::format("{}#{}", node.origins.front(), graph.values.size()));
  add_giving({output}, std::move(op), std::move(inputs), std::move(attributes));
  return output;
}

void Translation::add_giving(std::vector<ValueId> outputs, std::string op,
                             std::vector<ValueId> inputs, Attributes attributes) {
  graph.nodes.push_back(
      {std::move(op), std::move(inputs), std::move(outputs), std::move(attributes), node.origins});
}

void Translation::finish(ValueId value) {
  const bool is_new = static_cast<std::size_t>(value) >= first_new_value;
  if (is_new && !graph.nodes.empty() && graph.nodes.back().outputs.front() == value) {
    graph.nodes.back().outputs.front() = node.outputs.front();
  } else {
    add_giving({node.outputs.front()}, "Identity", {value});
  }
}

bool is_translatable(std::string_view op) {
  if (const Operator* registered = find_operator(op)) return !is_internal(*registered);
  return std::ranges::count(lowerings(), op, &Lowering::op) != 0 ||
         std::ranges::count(upgraders(), op, &Upgrader::op) != 0;
}

void translate(Translation& translation) {
  for (const Upgrader& upgrader : upgraders()) {
    if (upgrader.op == translation.node.op && translation.opset < upgrader.before) {
      upgrader.upgrade(translation);
    }
  }
  const Lowering lowering = lowering_for(translation);
  require_form(translation.node, lowering);
  if (translation.node.attributes.has("seed") && is_random(translation.node)) {
    attach_random_stream(translation.node);
  }
  lowering.lower(translation);
}

}  // namespace keener::onnx
