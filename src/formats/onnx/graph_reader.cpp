#include "formats/onnx/graph_reader.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/layout.h"
#include "formats/onnx/node_order.h"
#include "formats/onnx/scope.h"
#include "formats/onnx/translate.h"
#include "ops/cast.h"
#include "ops/custom.h"
#include "ops/elements.h"

namespace keener::onnx {
namespace {

/// The most nodes that a model may have, with its functions written out.
constexpr int64_t max_nodes = 1'000'000;

Tensor literal_tensor(const Attribute& value) {
  if (const auto* number = std::get_if<int64_t>(&value))
    return Tensor::from<int64_t>({}, {*number});
  if (const auto* number = std::get_if<float>(&value)) return Tensor::from<float>({}, {*number});
  if (const auto* list = std::get_if<Integers>(&value)) return list_of(*list);
  if (const auto* list = std::get_if<Reals>(&value)) return list_of(*list);
  fail(ErrorKind::unsupported, "the element type string is not supported");
}

TensorSpec spec_of(const ValueMessage& value) {
  return {
      std::string(value.name),
      is_supported_onnx_type(value.type) ? data_type_from_onnx(value.type) : DataType::undefined,
      value.shape, value.is_sequence, value.is_optional};
}

/// Unlike an unsupported operator, it ends the reading.
struct LimitPassed {
  std::string message;
};

/// A node's attributes, with references to those of a function's call followed.
using ResolvedAttributes = std::map<std::string_view, const AttributeMessage*>;

/// Where nodes are being read.
struct Context {
  Scope& scope;
  int64_t opset = 0;
  /// Those of the function's call.
  const ResolvedAttributes* arguments = nullptr;
  /// For the names of a function's nodes.
  std::string prefix;
  int depth = 0;
};

ResolvedAttributes resolve(const NodeMessage& node, const Context& context) {
  ResolvedAttributes resolved;
  for (const AttributeMessage& attribute : node.attributes) {
    if (attribute.reference.empty()) {
      resolved[attribute.name] = &attribute;
    } else if (context.arguments != nullptr && context.arguments->contains(attribute.reference)) {
      resolved[attribute.name] = context.arguments->at(attribute.reference);
    }
  }
  return resolved;
}

class GraphReader {
 public:
  GraphReader(const ModelMessage& model, TensorReader tensors,
              std::span<const CustomOperator> operators)
      : model_(model), tensors_(std::move(tensors)), operators_(operators) {}

  ModelFile read(const GraphMessage& message) {
    if (message.outputs.empty()) fail(ErrorKind::invalid_model, "the graph has no outputs");
    Scope scope(result_.graph, tensors_);
    scope.define_initializers(message);
    for (const ValueMessage& input : message.inputs) read_input(input, scope);
    read_graph(message, {scope, model_.opset.value_or(0)});
    return std::move(result_);
  }

 private:
  void add_gap(const std::string& op, const std::string& reason, std::string_view user) {
    const auto [entry, is_new] = gap_places_.try_emplace({op, reason}, result_.gaps.size());
    if (is_new) result_.gaps.push_back({.op = op, .reason = reason});
    if (!user.empty()) result_.gaps[entry->second].nodes.emplace_back(user);
  }

  /// Runs `work`, and records what it finds unsupported. Other errors get `kind` and `user`.
  template <typename Work>
  void collect_gap(std::string_view kind, std::string_view op, std::string_view user,
                   const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::unsupported)
        return add_gap(std::string(op), error.what(), user);
      if (kind != "node") fail(error.kind(), "{} '{}': {}", kind, user, error.what());
      fail(error.kind(), "node '{}' ({}): {}", user, op, error.what());
    }
  }

  void read_input(const ValueMessage& input, Scope& scope) {
    // An initialiser that is also an input is taken as a constant, so that it can be folded.
    if (scope.is_initializer(input.name)) return;
    collect_gap("input", "graph input", input.name, [&] {
      if (input.name.empty()) fail(ErrorKind::invalid_model, "it has no name");
      if (!input.other_kind.empty()) {
        fail(ErrorKind::unsupported, "{} values are not supported", input.other_kind);
      }
      if (input.type == 0) fail(ErrorKind::invalid_model, "it has no element type");
      data_type_from_onnx(input.type);
      Shape sizes;
      for (const Dimension& dimension : input.shape.value_or(std::vector<Dimension>())) {
        sizes.push_back(dimension.size.value_or(1));
      }
      element_count(sizes);
    });
    scope.define(input.name, scope.graph().add_input(spec_of(input)));
  }

  /// Its inputs and initialisers have been defined.
  void read_graph(const GraphMessage& message, const Context& context) {
    Scope& scope = context.scope;
    for (const ValueMessage& output : message.outputs) scope.note_read(output.name);
    read_nodes(message.nodes, context);
    for (const ValueMessage& output : message.outputs) {
      Port port{spec_of(output)};
      collect_gap("output", "graph output", output.name, [&] {
        port.value = scope.value_named(output.name);
        if (port.value == no_value) fail(ErrorKind::invalid_model, "nothing defines it");
        tensors_.refuse_if_widened(scope.graph().values[port.value].constant);
      });
      if (port.value == no_value) port.value = scope.graph().add_value(port.spec.name);
      scope.graph().outputs.push_back(std::move(port));
    }
  }

  void read_nodes(std::span<const NodeMessage> nodes, const Context& context) {
    node_count_ += std::ssize(nodes);
    if (node_count_ > max_nodes) {
      throw LimitPassed{fmt::format("it has more than {} nodes", max_nodes)};
    }
    if (context.depth > max_nesting) {
      throw LimitPassed{
          fmt::format("its graphs and functions are nested more than {} deep", max_nesting)};
    }
    if (context.opset > newest_opset) {
      add_gap(fmt::format("opset {}", context.opset),
              fmt::format("the newest that Keener knows is {}", newest_opset), "");
    }
    for (const NodeMessage& node : nodes) {
      for (const std::string_view name : node.names_read()) context.scope.note_read(name);
    }
    for (const NodeMessage* node : sort_nodes(nodes)) read_node(*node, context);
  }

  void read_node(const NodeMessage& message, const Context& context) {
    const std::string label = context.prefix + std::string(message.label());
    if (message.op.empty()) fail(ErrorKind::invalid_model, "node '{}' has no operator", label);
    const std::string op =
        fmt::format("{}{}{}", message.domain, message.domain.empty() ? "" : ".", message.op);
    const auto custom = std::ranges::find(operators_, op, &CustomOperator::name);
    const auto function = model_.functions.find({message.domain, message.op, message.overload});

    std::vector<ValueId> outputs;
    collect_gap("node", op, label, [&] {
      const Node node{.op = op, .origins = {label}};
      if (custom != operators_.end()) {
        outputs = read_operator(node, message, context, &*custom);
      } else if (function != model_.functions.end()) {
        outputs = read_call(function->second, message, context);
      } else if (op == "Constant") {
        outputs = {read_constant(message, context)};
      } else if (is_translatable(op)) {
        outputs = read_operator(node, message, context, nullptr);
      } else {
        add_gap(op, "", label);
      }
    });
    // After a gap, reading goes on, to find the others.
    Graph& graph = context.scope.graph();
    for (std::size_t i = 0; i < message.outputs.size(); ++i) {
      const std::string_view name = message.outputs[i];
      if (name.empty()) continue;
      context.scope.define(name,
                           i < outputs.size() ? outputs[i] : graph.add_value(std::string(name)));
    }
  }

  std::vector<ValueId> read_operator(Node node, const NodeMessage& message, const Context& context,
                                     const CustomOperator* custom) {
    Scope& scope = context.scope;
    if (context.opset < 1 && message.domain.empty()) {
      fail(ErrorKind::invalid_model, "the model imports no opset for it");
    }
    // Bodies come first, so that their gaps are found whatever the node's own are.
    std::vector<ValueId> captures;
    const ResolvedAttributes attributes = resolve(message, context);
    bool has_body = false;
    for (const char* name : {"then_branch", "else_branch", "body"}) {
      if (!attributes.contains(name) || attributes.at(name)->graph.empty()) continue;
      node.attributes.set(name, read_body(attributes.at(name)->graph.front(), context, captures));
      has_body = true;
    }
    for (const auto& [name, attribute] : attributes) {
      if (node.attributes.has(name)) continue;
      const std::shared_ptr<Constant> tensor = attribute->value ? nullptr : tensor_of(*attribute);
      tensors_.refuse_if_widened(tensor);
      node.attributes.set(name, attribute->value ? *attribute->value : tensor->load());
    }
    for (const std::string_view name : message.inputs) {
      const ValueId id = node.inputs.emplace_back(scope.value_named(name));
      if (id == no_value || message.op == "DequantizeLinear") continue;
      tensors_.refuse_if_widened(scope.graph().values[id].constant);
    }
    while (!node.inputs.empty() && node.inputs.back() == no_value) node.inputs.pop_back();
    std::vector<bool> read;
    for (const std::string_view name : message.outputs) {
      node.outputs.push_back(scope.graph().add_value(std::string(name)));
      read.push_back(scope.is_read(name));
    }

    std::vector<ValueId> outputs = node.outputs;
    Translation translation{scope.graph(), std::move(node), context.opset, std::move(read)};
    if (custom != nullptr) {
      bind_custom_operator(translation.node, *custom);
      scope.graph().nodes.push_back(std::move(translation.node));
    } else if (has_body || is_control_flow(translation.node.op)) {
      translate_control_flow(translation, captures);
    } else {
      translate(translation);
    }
    return outputs;
  }

  /// Adds the values that it reads from outside to `captures`.
  std::shared_ptr<Body> read_body(const GraphMessage& message, const Context& outer,
                                  std::vector<ValueId>& captures) {
    auto body = std::make_shared<Body>();
    Scope scope(body->graph, tensors_, &outer.scope);
    scope.define_initializers(message);
    for (const ValueMessage& input : message.inputs) {
      // Before IR 4, every initialiser had to be listed as an input.
      if (scope.is_initializer(input.name)) continue;
      const ValueId id = body->graph.add_input({.name = std::string(input.name)});
      body->graph.inputs.back().spec = spec_of(input);
      if (!input.name.empty()) scope.define(input.name, id);
    }
    read_graph(message, {scope, outer.opset, outer.arguments, outer.prefix, outer.depth + 1});
    body->captures = scope.captures().size();
    captures.insert(captures.end(), scope.captures().begin(), scope.captures().end());
    return body;
  }

  std::vector<ValueId> read_call(const FunctionMessage& function, const NodeMessage& call,
                                 const Context& outer) {
    if (call.inputs.size() > function.inputs.size() ||
        call.outputs.size() > function.outputs.size()) {
      fail(ErrorKind::invalid_model, "it has more inputs or outputs than its function");
    }
    ResolvedAttributes arguments = resolve(call, outer);
    for (const AttributeMessage& attribute : function.default_attributes) {
      arguments.try_emplace(attribute.name, &attribute);
    }
    Scope scope(outer.scope.graph(), tensors_);
    for (std::size_t i = 0; i < function.inputs.size(); ++i) {
      scope.define(function.inputs[i],
                   i < call.inputs.size() ? outer.scope.value_named(call.inputs[i]) : no_value);
    }
    const std::span results = std::span(function.outputs).first(call.outputs.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (outer.scope.is_read(call.outputs[i])) scope.note_read(results[i]);
    }
    read_nodes(function.nodes, {scope, function.opset.value_or(outer.opset), &arguments,
                                fmt::format("{}{}/", outer.prefix, call.label()), outer.depth + 1});
    std::vector<ValueId> outputs;
    for (const std::string_view name : results) outputs.push_back(scope.value_named(name));
    return outputs;
  }

  std::shared_ptr<Constant> tensor_of(const AttributeMessage& attribute) {
    if (attribute.value) return std::make_shared<Constant>(literal_tensor(*attribute.value));
    if (!attribute.tensor.empty()) return tensors_.read(attribute.tensor.front());
    if (!attribute.sparse_tensor.empty()) return tensors_.read(attribute.sparse_tensor.front());
    fail(ErrorKind::unsupported, "the attribute '{}' is of a kind that is not supported",
         attribute.name);
  }

  ValueId read_constant(const NodeMessage& message, const Context& context) {
    const ResolvedAttributes attributes = resolve(message, context);
    if (message.outputs.size() != 1 || attributes.size() != 1) {
      fail(ErrorKind::invalid_model, "it needs one output and one attribute");
    }
    return context.scope.graph().add_constant(std::string(message.outputs[0]),
                                              tensor_of(*attributes.begin()->second));
  }

  const ModelMessage& model_;
  TensorReader tensors_;
  std::span<const CustomOperator> operators_;
  ModelFile result_;
  std::map<std::pair<std::string, std::string>, std::size_t> gap_places_;
  int64_t node_count_ = 0;
};

}  // namespace

ModelFile read_graph(const ModelMessage& model, TensorReader tensors,
                     std::span<const CustomOperator> operators) {
  try {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the caller has checked.
    return GraphReader(model, std::move(tensors), operators).read(*model.graph);
  } catch (const LimitPassed& limit) {
    fail(ErrorKind::unsupported, "{}, which is Keener's limit", limit.message);
  }
}

}  // namespace keener::onnx
