#include "formats/onnx/messages.h"

#include <algorithm>
#include <unordered_set>

#include "formats/onnx/fields.h"

namespace keener::onnx {
namespace {

TensorMessage parse_tensor(std::string_view bytes) {
  TensorMessage tensor;
  for (Fields field(bytes); field.next();) {
    switch (field.key) {
      case varint(1):
      case nested(1): field.append_to(tensor.shape); break;
      case varint(2): tensor.type = field.integer(); break;
      case fixed32(4):
      case nested(4): tensor.floats.push_back(field.bytes); break;
      case varint(5):
      case nested(5):
      case varint(7):
      case nested(7):
      case varint(11):
      case nested(11): tensor.integers.push_back(field.bytes); break;
      case nested(8): tensor.name = field.bytes; break;
      case nested(9): tensor.raw = field.bytes; break;
      case fixed64(10):
      case nested(10): tensor.doubles.push_back(field.bytes); break;
      case nested(13): tensor.external.push_back(parse_entry(field.bytes)); break;
      case varint(14): tensor.is_external = field.integer() == 1; break;
      default: break;
    }
  }
  return tensor;
}

SparseTensorMessage parse_sparse_tensor(std::string_view bytes) {
  SparseTensorMessage tensor;
  for (Fields field(bytes); field.next();) {
    if (field.key == nested(1)) tensor.values = parse_tensor(field.bytes);
    if (field.key == nested(2)) tensor.indices = parse_tensor(field.bytes);
    if (field.key == varint(3) || field.key == nested(3)) field.append_to(tensor.shape);
  }
  return tensor;
}

GraphMessage parse_subgraph(std::string_view bytes, int depth);

AttributeMessage parse_attribute(std::string_view bytes, int depth) {
  AttributeMessage attribute;
  // Writers may leave out a value that is zero or empty, and the earliest left out the kind.
  AttributeKind declared = AttributeKind::unset;
  AttributeKind seen = AttributeKind::unset;
  int64_t integer = 0;
  std::string text;
  Reals reals;
  Integers integers;
  for (Fields field(bytes); field.next();) {
    switch (field.key) {
      case nested(1): attribute.name = field.bytes; break;
      case varint(20): declared = static_cast<AttributeKind>(field.integer()); break;
      case nested(5): attribute.tensor = {parse_tensor(field.bytes)}; break;
      case nested(6):
        attribute.graph.clear();
        attribute.graph.push_back(parse_subgraph(field.bytes, depth + 1));
        break;
      case nested(21): attribute.reference = field.bytes; break;
      case nested(22): attribute.sparse_tensor = {parse_sparse_tensor(field.bytes)}; break;
      case fixed32(2):
        field.append_to(reals);
        seen = AttributeKind::real;
        break;
      case varint(3):
        integer = field.integer();
        seen = AttributeKind::integer;
        break;
      case nested(4):
        text = field.bytes;
        seen = AttributeKind::text;
        break;
      case nested(9):
        (text += seen == AttributeKind::texts ? "," : "") += field.bytes;
        seen = AttributeKind::texts;
        break;
      case fixed32(7):
      case nested(7):
        field.append_to(reals);
        seen = AttributeKind::reals;
        break;
      case varint(8):
      case nested(8):
        field.append_to(integers);
        seen = AttributeKind::integers;
        break;
      default: break;
    }
  }
  switch (declared != AttributeKind::unset ? declared : seen) {
    case AttributeKind::real: attribute.value = reals.empty() ? 0.0F : reals.back(); break;
    case AttributeKind::integer: attribute.value = integer; break;
    case AttributeKind::text:
    case AttributeKind::texts:
    // Only Optional has a type, which matters to nothing.
    case AttributeKind::type: attribute.value = std::move(text); break;
    case AttributeKind::reals: attribute.value = std::move(reals); break;
    case AttributeKind::integers: attribute.value = std::move(integers); break;
    default: break;
  }
  return attribute;
}

NodeMessage parse_node(std::string_view bytes, int depth) {
  NodeMessage node;
  for (Fields field(bytes); field.next();) {
    switch (field.key) {
      case nested(1): node.inputs.push_back(field.bytes); break;
      case nested(2): node.outputs.push_back(field.bytes); break;
      case nested(3): node.name = field.bytes; break;
      case nested(4): node.op = field.bytes; break;
      case nested(5): node.attributes.push_back(parse_attribute(field.bytes, depth)); break;
      case nested(8): node.overload = field.bytes; break;
      case nested(7): node.domain = plain_domain(field.bytes); break;
      default: break;
    }
  }
  return node;
}

Dimension parse_dimension(std::string_view bytes) {
  Dimension dimension;
  for (Fields field(bytes); field.next();) {
    // Some exporters write -1 for an open size.
    if (field.key == varint(1) && field.integer() >= 0) dimension.size = field.integer();
    if (field.key == nested(2)) dimension.name = field.bytes;
  }
  return dimension;
}

void parse_tensor_type(std::string_view bytes, ValueMessage& value) {
  for (Fields field(bytes); field.next();) {
    if (field.key == varint(1)) value.type = field.integer();
    if (field.key != nested(2)) continue;
    std::vector<Dimension>& shape = value.shape.emplace();
    for (Fields dimension(field.bytes); dimension.next();) {
      if (dimension.key == nested(1)) shape.push_back(parse_dimension(dimension.bytes));
    }
  }
}

void parse_type(std::string_view bytes, ValueMessage& value);

void parse_item_type(std::string_view bytes, ValueMessage& value) {
  for (Fields field(bytes); field.next();) {
    if (field.key == nested(1)) parse_type(field.bytes, value);
  }
}

/// An optional may hold a sequence, and either holds tensors.
void parse_type(std::string_view bytes, ValueMessage& value) {
  for (Fields field(bytes); field.next();) {
    switch (field.key) {
      case nested(1): parse_tensor_type(field.bytes, value); break;
      case nested(5): value.other_kind = "map"; break;
      case nested(7): value.other_kind = "opaque"; break;
      case nested(8): value.other_kind = "sparse"; break;
      case nested(4):
      case nested(9): {
        bool& is_this_kind = field.key == nested(4) ? value.is_sequence : value.is_optional;
        if (value.is_sequence || is_this_kind) {
          value.other_kind = "nested sequence or optional";
          break;
        }
        is_this_kind = true;
        parse_item_type(field.bytes, value);
        break;
      }
      default: break;
    }
  }
}

ValueMessage parse_value(std::string_view bytes) {
  ValueMessage value;
  for (Fields field(bytes); field.next();) {
    if (field.key == nested(1)) value.name = field.bytes;
    if (field.key == nested(2)) parse_type(field.bytes, value);
  }
  return value;
}

/// The types and shapes that the file claims for inner values are skipped: rules infer them afresh.
/// Returns the graph's name.
std::string_view parse_graph(std::string_view bytes, GraphMessage& graph, int depth) {
  std::string_view name;
  for (Fields field(bytes); field.next();) {
    switch (field.key) {
      case nested(1): graph.nodes.push_back(parse_node(field.bytes, depth)); break;
      case nested(2): name = field.bytes; break;
      case nested(5): graph.initializers.push_back(parse_tensor(field.bytes)); break;
      case nested(11): graph.inputs.push_back(parse_value(field.bytes)); break;
      case nested(12): graph.outputs.push_back(parse_value(field.bytes)); break;
      case nested(15): graph.sparse_initializers.push_back(parse_sparse_tensor(field.bytes)); break;
      default: break;
    }
  }
  return name;
}

GraphMessage parse_subgraph(std::string_view bytes, int depth) {
  if (depth > max_nesting) {
    fail(ErrorKind::unsupported, "its graphs are nested more than {} deep", max_nesting);
  }
  GraphMessage graph;
  parse_graph(bytes, graph, depth);
  std::unordered_set<std::string_view> seen{""};
  for (const ValueMessage& input : graph.inputs) seen.insert(input.name);
  for (const TensorMessage& tensor : graph.initializers) seen.insert(tensor.name);
  for (const SparseTensorMessage& tensor : graph.sparse_initializers)
    seen.insert(tensor.values.name);
  for (const NodeMessage& node : graph.nodes) seen.insert(node.outputs.begin(), node.outputs.end());

  const auto read = [&](std::string_view name) {
    if (seen.insert(name).second) graph.outer_names.push_back(name);
  };
  for (const NodeMessage& node : graph.nodes) std::ranges::for_each(node.names_read(), read);
  for (const ValueMessage& output : graph.outputs) read(output.name);
  return graph;
}

/// Sets `opset` if the import is of ONNX's own domain.
void parse_opset(std::string_view bytes, std::optional<int64_t>& opset) {
  std::string_view domain;
  int64_t version = 0;
  for (Fields field(bytes); field.next();) {
    if (field.key == nested(1)) domain = plain_domain(field.bytes);
    if (field.key == varint(2)) version = field.integer();
  }
  if (domain.empty()) opset = version;
}

void parse_function(std::string_view bytes, ModelMessage& model) {
  FunctionName name;
  FunctionMessage function;
  for (Fields field(bytes); field.next();) {
    switch (field.key) {
      case nested(1): name.op = field.bytes; break;
      case nested(4): function.inputs.push_back(field.bytes); break;
      case nested(5): function.outputs.push_back(field.bytes); break;
      case nested(7): function.nodes.push_back(parse_node(field.bytes, 0)); break;
      case nested(9): parse_opset(field.bytes, function.opset); break;
      case nested(10): name.domain = plain_domain(field.bytes); break;
      case nested(11):
        function.default_attributes.push_back(parse_attribute(field.bytes, 0));
        break;
      case nested(13): name.overload = field.bytes; break;
      default: break;
    }
  }
  model.functions[name] = std::move(function);
}

ModelMessage parse_model(std::string_view bytes) {
  ModelMessage model;
  Metadata& metadata = model.metadata;
  for (Fields field(bytes); field.next();) {
    switch (field.key) {
      case nested(2): metadata.producer = field.bytes; break;
      case nested(4): metadata.domain = field.bytes; break;
      case varint(5): metadata.version = field.integer(); break;
      case nested(6): metadata.description = field.bytes; break;
      case nested(7):
        metadata.graph_name =
            parse_graph(field.bytes, model.graph ? *model.graph : model.graph.emplace(), 0);
        break;
      case nested(8):
        parse_opset(field.bytes, model.opset);
        model.imports_opsets = true;
        break;
      case nested(14): {
        const auto [key, value] = parse_entry(field.bytes);
        metadata.properties[std::string(key)] = value;
        break;
      }
      case nested(25): parse_function(field.bytes, model); break;
      default: break;
    }
  }
  return model;
}

}  // namespace

std::string_view NodeMessage::label() const {
  if (!name.empty()) return name;
  for (const std::string_view output : outputs) {
    if (!output.empty()) return output;
  }
  return op;
}

std::vector<std::string_view> NodeMessage::names_read() const {
  std::vector<std::string_view> names = inputs;
  for (const AttributeMessage& attribute : attributes) {
    for (const GraphMessage& graph : attribute.graph) {
      names.insert(names.end(), graph.outer_names.begin(), graph.outer_names.end());
    }
  }
  return names;
}

ModelMessage parse_model_message(std::string_view bytes) {
  return decoding([&] { return parse_model(bytes); });
}

TensorMessage parse_tensor_message(std::string_view bytes) {
  return decoding([&] { return parse_tensor(bytes); });
}

}  // namespace keener::onnx
