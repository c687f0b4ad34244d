// A Graph as a Draft. The numbers of fields are those of onnx.proto.
#include "formats/onnx/draft_file.h"
#include "formats/onnx/encoder.h"
#include "ops/cast.h"

namespace keener::onnx {
namespace {

// The first in which all the operators that readers make have the graph's forms.
constexpr int64_t written_opset = 19;
constexpr int64_t written_ir_version = 9;

DraftValue declaration_of(const TensorSpec& spec) {
  Encoder shape;
  for (const Dimension& axis : spec.shape.value()) {
    shape.message(1, Encoder().integer(1, axis.size.value()).finish());
  }
  Rope tensor = Encoder().integer(1, onnx_code_of(spec.type)).message(2, shape.finish()).finish();
  Rope type = Encoder().message(1, std::move(tensor)).finish();
  return {spec.name, Encoder().message(2, std::move(type)).finish_as_text()};
}

class GraphDrafter {
 public:
  explicit GraphDrafter(const Graph& graph) : graph_(graph), names_(graph.values.size()) {}

  DraftGraph draft() {
    for (const auto& [spec, value] : graph_.inputs) {
      draft_.inputs.push_back(declaration_of(spec));
      names_[value] = fresh_(spec.name);
    }
    for (const auto& [spec, value] : graph_.outputs) {
      draft_.outputs.push_back(declaration_of(spec));
      fresh_(spec.name);
      if (names_[value].empty() && !graph_.values[value].constant) names_[value] = spec.name;
    }
    for (const Node& node : graph_.nodes) add_node(node);
    for (const auto& [spec, value] : graph_.outputs) {
      if (name_for(value, spec.name) == spec.name) continue;
      draft_.nodes.push_back({"Identity", {names_[value]}, {spec.name}, {}, spec.name});
    }
    prune(draft_);
    return std::move(draft_);
  }

 private:
  const std::string& name_for(ValueId id, const std::string& origin) {
    if (!names_[id].empty()) return names_[id];
    const Value& value = graph_.values[id];
    names_[id] = fresh_(value.name.empty() ? origin + "_part" : value.name);
    if (value.constant) draft_.constants[names_[id]] = value.constant->load();
    return names_[id];
  }

  void add_node(const Node& node) {
    if (node.op.starts_with("Custom")) {
      fail(ErrorKind::unsupported,
           "ONNX cannot express '{}', which is custom, or a variable that is updated",
           node.origins.front());
    }
    DraftNode& added = draft_.nodes.emplace_back(DraftNode{node.op, {}, {}, node.attributes});
    for (const ValueId id : node.inputs) {
      added.inputs.push_back(id == no_value ? "" : name_for(id, node.origins.front()));
    }
    for (const ValueId id : node.outputs)
      added.outputs.push_back(name_for(id, node.origins.front()));
    added.name = added.outputs.front();
  }

  const Graph& graph_;
  DraftGraph draft_;
  FreshNames fresh_{draft_};
  std::vector<std::string> names_;
};

}  // namespace

Draft draft_of(const ModelFile& model) {
  Draft draft{GraphDrafter(model.graph).draft(), written_ir_version, written_opset};
  draft.graph.other_fields = Encoder().text(2, model.metadata.graph_name).finish_as_text();
  Encoder fields;
  fields.text(2, "keener");
  for (const auto& [key, value] : model.metadata.properties) fields.entry(14, {key, value});
  draft.other_fields = fields.finish_as_text();
  return draft;
}

}  // namespace keener::onnx
