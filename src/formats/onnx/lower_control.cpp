// Control flow, into the forms that ops/control.h describes.

#include "base/error.h"
#include "formats/onnx/translate.h"
#include "ops/control.h"

namespace keener::onnx {
namespace {

void complete_loop(Translation& translation) {
  Node& node = translation.node;
  if (node.inputs.size() < 2) node.inputs.resize(2, no_value);
  node.attributes.set("has_condition", int64_t{node.inputs[1] != no_value ? 1 : 0});
  if (node.inputs[0] == no_value) {
    node.inputs[0] = translation.constant(Tensor::from<int64_t>({}, {INT64_MAX}));
  }
  if (node.inputs[1] == no_value)
    node.inputs[1] = translation.constant(Tensor::from<bool>({}, {true}));
}

/// The first Scan had a batch axis on everything, and so is a scan of scans.
void nest_batched_scan(Translation& translation, std::size_t captures) {
  Node& node = translation.node;
  if (node.input(0) != no_value) fail(ErrorKind::unsupported, "sequence_lens is not supported");
  if (!node.inputs.empty()) node.inputs.erase(node.inputs.begin());
  Node inner{.op = node.op, .attributes = node.attributes, .origins = node.origins};
  inner.attributes.set("scan_input_directions", node.attributes.integers("directions"));

  auto body = std::make_shared<Body>();
  body->captures = captures;
  Graph& graph = body->graph;
  while (inner.inputs.size() < node.inputs.size() + captures) {
    inner.inputs.push_back(graph.add_input({}));
  }
  while (inner.outputs.size() < node.outputs.size()) {
    graph.outputs.push_back({.value = inner.outputs.emplace_back(graph.add_value(""))});
  }
  check_bodies(inner);
  graph.nodes.push_back(std::move(inner));
  node.attributes = {{"body", std::move(body)}, {"num_scan_inputs", std::ssize(node.inputs)}};
}

}  // namespace

bool is_control_flow(std::string_view op) {
  return op == "If" || op == "Loop" || op == "Scan" || op == "SequenceMap";
}

void translate_control_flow(Translation& translation, std::span<const ValueId> captures) {
  Node& node = translation.node;
  if (!is_control_flow(node.op)) fail(ErrorKind::invalid_model, "it takes no graph");
  constexpr int64_t unbatched_since = 9;
  if (node.op == "Loop") complete_loop(translation);
  if (node.op == "Scan" && translation.opset < unbatched_since) {
    nest_batched_scan(translation, captures.size());
  }
  node.inputs.insert(node.inputs.end(), captures.begin(), captures.end());
  check_bodies(node);
  translate(translation);
}

}  // namespace keener::onnx
