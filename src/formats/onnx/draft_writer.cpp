// The numbers of fields are those of onnx.proto.
#include <array>
#include <utility>

#include "base/file.h"
#include "base/raw_bytes.h"
#include "formats/onnx/draft_file.h"
#include "formats/onnx/encoder.h"
#include "formats/onnx/graph_reader.h"
#include "ops/cast.h"

namespace keener::onnx {
namespace {

/// The file beside a model that is too large for its weights.
struct DataFile {
  std::string name;
  Rope bytes;
};

Rope encode_tensor(std::string_view name, const Tensor& tensor, DataFile* data) {
  // Runtimes infer shapes from small tensors, and look for those in the model alone.
  constexpr std::size_t least_external_bytes = 1024;
  constexpr std::size_t page = 4096;
  Encoder encoder;
  for (const int64_t size : tensor.shape()) encoder.integer(1, size);
  encoder.integer(2, onnx_code_of(tensor.type()));
  if (!name.empty()) encoder.text(8, name);
  if (data == nullptr || tensor.byte_size() < least_external_bytes) {
    return encoder.lent(9, raw_bytes_of(tensor)).finish();
  }
  data->bytes.add(std::string((page - data->bytes.size() % page) % page, '\0'));
  encoder.entry(13, {"location", data->name});
  encoder.entry(13, {"offset", std::to_string(data->bytes.size())});
  encoder.entry(13, {"length", std::to_string(tensor.byte_size())});
  data->bytes.borrow(raw_bytes_of(tensor));
  return encoder.integer(14, 1).finish();
}

Rope finish_attribute(Encoder& encoder, AttributeKind kind) {
  return encoder.integer(20, static_cast<int64_t>(kind)).finish();
}

Rope encode_attribute(std::string_view name, const Attribute& value) {
  Encoder encoder;
  encoder.text(1, name);
  if (const auto* number = std::get_if<float>(&value)) {
    return finish_attribute(encoder.real(2, *number), AttributeKind::real);
  }
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    return finish_attribute(encoder.integer(3, *whole), AttributeKind::integer);
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return finish_attribute(encoder.text(4, *text), AttributeKind::text);
  }
  if (const auto* tensor = std::get_if<Tensor>(&value)) {
    encoder.message(5, encode_tensor("", *tensor, nullptr));
    return finish_attribute(encoder, AttributeKind::tensor);
  }
  if (const auto* reals = std::get_if<Reals>(&value)) {
    for (const float item : *reals) encoder.real(7, item);
    return finish_attribute(encoder, AttributeKind::reals);
  }
  for (const int64_t item : std::get<Integers>(value)) encoder.integer(8, item);
  return finish_attribute(encoder, AttributeKind::integers);
}

Rope encode_graph(const DraftGraph& graph, DataFile* data);

Rope encode_node(const DraftNode& node, DataFile* data) {
  Encoder encoder;
  for (const std::string& name : node.inputs) encoder.text(1, name);
  for (const std::string& name : node.outputs) encoder.text(2, name);
  if (!node.name.empty()) encoder.text(3, node.name);
  encoder.text(4, node.op);
  for (const auto& [name, value] : node.attributes.entries()) {
    encoder.message(5, encode_attribute(name, value));
  }
  for (const DraftBody& body : node.bodies) {
    Encoder attribute;
    attribute.text(1, body.attribute).message(6, encode_graph(body.graph, data));
    encoder.message(5, finish_attribute(attribute, AttributeKind::graph));
  }
  if (!node.domain.empty()) encoder.text(7, node.domain);
  return encoder.encoded(node.other_fields).finish();
}

Rope encode_graph(const DraftGraph& graph, DataFile* data) {
  Encoder encoder;
  for (const DraftNode& node : graph.nodes) encoder.message(1, encode_node(node, data));
  for (const auto& [name, tensor] : graph.constants) {
    encoder.message(5, encode_tensor(name, tensor, data));
  }
  const auto add_values = [&](uint32_t number, const std::vector<DraftValue>& values) {
    for (const DraftValue& value : values) {
      encoder.message(number, Encoder().text(1, value.name).encoded(value.other_fields).finish());
    }
  };
  add_values(11, graph.inputs);
  add_values(12, graph.outputs);
  add_values(13, graph.annotations);
  return encoder.encoded(graph.other_fields).finish();
}

Rope encode_model(const Draft& draft, DataFile* data) {
  // Before this version, every constant had to be an input too.
  constexpr int64_t least_ir_version = 4;
  return Encoder()
      .integer(1, std::max(draft.ir_version, least_ir_version))
      .message(7, encode_graph(draft.graph, data))
      .message(8, Encoder().text(1, "").integer(2, draft.opset).finish())
      .encoded(draft.other_fields)
      .finish();
}

}  // namespace

std::filesystem::path data_file_for(const std::filesystem::path& model) {
  return model.string() + ".data";
}

std::size_t write_draft(const Draft& draft, const std::filesystem::path& path,
                        std::size_t most_bytes) {
  if (const Rope whole = encode_model(draft, nullptr); whole.size() <= most_bytes) {
    write_file(path, whole.parts());
    return whole.size();
  }
  const std::filesystem::path data_path = data_file_for(path);
  DataFile data{.name = data_path.filename()};
  const Rope model = encode_model(draft, &data);
  if (model.size() > most_bytes) {
    fail(ErrorKind::unsupported,
         "cannot write '{}': its Constant nodes pass protobuf's limit; make them initializers",
         path.string());
  }
  write_files(
      std::array{FileToWrite{data_path, data.bytes.parts()}, FileToWrite{path, model.parts()}});
  return model.size() + data.bytes.size();
}

LentDraft::LentDraft(const Draft& draft) {
  Draft bare = draft;
  constants_ = std::exchange(bare.graph.constants, {});
  structure_ = encode_model(bare, nullptr).joined();
}

ModelFile LentDraft::read() const {
  ModelMessage model = parse_model_message(structure_);
  for (const auto& [name, tensor] : constants_) {
    model.graph->initializers.push_back({.name = name,
                                         .type = onnx_code_of(tensor.type()),
                                         .shape = tensor.shape(),
                                         .raw = raw_bytes_of(tensor)});
  }
  return read_graph(model, TensorReader(nullptr, {}), {});
}

}  // namespace keener::onnx
