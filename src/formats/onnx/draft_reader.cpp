// Each message is walked twice: by messages.cpp for what it means, and here for what else it holds.
#include <set>

#include "formats/onnx/draft_file.h"
#include "formats/onnx/fields.h"
#include "formats/onnx/node_order.h"
#include "formats/onnx/rewrite.h"
#include "formats/onnx/tensors.h"
#include "ops/cast.h"

namespace keener::onnx {
namespace {

/// The fields with this key, joined. That is how protobuf merges a message that comes in parts.
std::string merged_message(std::string_view bytes, uint32_t key) {
  std::string message;
  for (Fields field(bytes); field.next();) {
    if (field.key == key) message += field.bytes;
  }
  return message;
}

std::string_view last_field(std::string_view bytes, uint32_t key) {
  std::string_view last;
  for (Fields field(bytes); field.next();) {
    if (field.key == key) last = field.bytes;
  }
  return last;
}

DraftValue draft_value(std::string_view bytes) {
  DraftValue value;
  for (Fields field(bytes); field.next();) {
    if (field.key == nested(1)) {
      value.name = field.bytes;
    } else {
      value.other_fields += field.whole;
    }
  }
  return value;
}

/// AttributeMessage gives lists of strings, and types, as strings too.
bool is_plain(const AttributeMessage& attribute, std::string_view bytes) {
  constexpr std::string_view kind_of_a_string = "\x03";
  return attribute.value && (!std::holds_alternative<std::string>(*attribute.value) ||
                             last_field(bytes, varint(20)) == kind_of_a_string);
}

bool imports_onnx(std::string_view opset_import) {
  return plain_domain(last_field(opset_import, nested(1))).empty();
}

class DraftReader {
 public:
  explicit DraftReader(const std::filesystem::path& path) : tensors_(nullptr, path), data_(path) {}

  Draft read(std::string_view bytes) {
    const ModelMessage model = parse_model_message(bytes);
    if (!model.graph) fail(ErrorKind::invalid_model, "it has no graph");
    Draft draft{.graph = read_graph(merged_message(bytes, nested(7)), *model.graph),
                .opset = model.opset.value_or(0),
                .has_functions = !model.functions.empty()};
    for (Fields field(bytes); field.next();) {
      if (field.key == varint(1)) draft.ir_version = field.integer();
      if (field.key == nested(25)) refuse_external_data(field.whole);
      // What a model says of its training refers to weights that an edit may replace.
      const bool is_training = field.key == nested(20);
      if (field.key != varint(1) && field.key != nested(7) && !is_training &&
          (field.key != nested(8) || !imports_onnx(field.bytes))) {
        draft.other_fields += field.whole;
      }
    }
    return draft;
  }

  [[nodiscard]] const std::set<std::filesystem::path>& data_files() const { return data_files_; }

 private:
  static void refuse_external_data(std::string_view function) {
    rewrite(function, {}, [](std::string_view location) -> std::string {
      fail(ErrorKind::unsupported,
           "a function keeps a tensor in '{}'; inline the functions first, with onnx.inliner",
           location);
    });
  }

  Tensor read_tensor(const TensorMessage& message) {
    for (const Entry& entry : message.external) {
      if (message.is_external && entry.key == "location") {
        data_files_.insert(data_.resolve(entry.value));
      }
    }
    return tensors_.read(message)->load();
  }

  void read_constants(const GraphMessage& message, DraftGraph& graph) {
    // Nothing reads a tensor of another type, or the model would have a gap.
    for (const TensorMessage& tensor : message.initializers) {
      if (!is_supported_onnx_type(tensor.type)) continue;
      graph.constants.emplace(tensor.name, read_tensor(tensor));
    }
    for (const SparseTensorMessage& tensor : message.sparse_initializers) {
      if (!is_supported_onnx_type(tensor.values.type)) continue;
      graph.constants.emplace(tensor.values.name, tensors_.read(tensor)->load());
    }
  }

  void read_attribute(const Field& field, const AttributeMessage& attribute, DraftNode& node) {
    if (!attribute.graph.empty()) {
      node.bodies.push_back({std::string(attribute.name),
                             read_graph(last_field(field.bytes, nested(6)), attribute.graph[0])});
    } else if (!attribute.tensor.empty()) {
      node.attributes.set(attribute.name, read_tensor(attribute.tensor[0]));
    } else if (is_plain(attribute, field.bytes)) {
      node.attributes.set(attribute.name, *attribute.value);
    } else {
      node.other_fields += field.whole;
    }
  }

  DraftNode read_node(std::string_view bytes, const NodeMessage& message) {
    DraftNode node{.op = std::string(message.op),
                   .inputs = {message.inputs.begin(), message.inputs.end()},
                   .outputs = {message.outputs.begin(), message.outputs.end()},
                   .name = std::string(message.name),
                   .domain = std::string(message.domain)};
    auto attribute = message.attributes.begin();
    for (Fields field(bytes); field.next();) {
      switch (field.key) {
        case nested(1):
        case nested(2):
        case nested(3):
        case nested(4):
        case nested(7): break;
        case nested(5): read_attribute(field, *attribute++, node); break;
        default: node.other_fields += field.whole;
      }
    }
    return node;
  }

  DraftGraph read_graph(std::string_view bytes, const GraphMessage& message) {
    DraftGraph graph;
    std::vector<std::string_view> nodes;
    for (Fields field(bytes); field.next();) {
      switch (field.key) {
        case nested(1): nodes.push_back(field.bytes); break;
        case nested(5):
        case nested(15): break;
        case nested(11): graph.inputs.push_back(draft_value(field.bytes)); break;
        case nested(12): graph.outputs.push_back(draft_value(field.bytes)); break;
        case nested(13): graph.annotations.push_back(draft_value(field.bytes)); break;
        default: graph.other_fields += field.whole;
      }
    }
    for (const NodeMessage* node : sort_nodes(message.nodes)) {
      graph.nodes.push_back(read_node(nodes[node - message.nodes.data()], *node));
    }
    read_constants(message, graph);
    std::erase_if(graph.inputs,
                  [&](const DraftValue& input) { return graph.constants.contains(input.name); });
    return graph;
  }

  TensorReader tensors_;
  ExternalData data_;
  std::set<std::filesystem::path> data_files_;
};

}  // namespace

DraftFile read_draft(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  DraftReader reader(path);
  DraftFile file{with_context([&] { return fmt::format("cannot load '{}'", path.string()); },
                              [&] { return decoding([&] { return reader.read(bytes); }); }),
                 {path}};
  file.sources.insert(file.sources.end(), reader.data_files().begin(), reader.data_files().end());
  return file;
}

}  // namespace keener::onnx
