#include "formats/onnx/rewrite.h"

#include <algorithm>
#include <array>

#include "formats/onnx/encoder.h"
#include "formats/onnx/fields.h"
#include "formats/onnx/messages.h"

namespace keener::onnx {
namespace {

enum class Message { model, training, function, graph, node, attribute, sparse_tensor, tensor };

struct Nesting {
  Message outer;
  uint32_t number;
  Message inner;
};

/// Every way in onnx.proto from a model to a tensor.
constexpr auto nestings = std::to_array<Nesting>({
    {Message::model, 7, Message::graph},
    {Message::model, 20, Message::training},
    {Message::model, 25, Message::function},
    {Message::training, 1, Message::graph},
    {Message::training, 2, Message::graph},
    {Message::function, 7, Message::node},
    {Message::function, 11, Message::attribute},
    {Message::graph, 1, Message::node},
    {Message::graph, 5, Message::tensor},
    {Message::graph, 15, Message::sparse_tensor},
    {Message::node, 5, Message::attribute},
    {Message::attribute, 5, Message::tensor},
    {Message::attribute, 6, Message::graph},
    {Message::attribute, 10, Message::tensor},
    {Message::attribute, 11, Message::graph},
    {Message::attribute, 22, Message::sparse_tensor},
    {Message::attribute, 23, Message::sparse_tensor},
    {Message::sparse_tensor, 1, Message::tensor},
    {Message::sparse_tensor, 2, Message::tensor},
});

constexpr uint32_t metadata_field = 14;
constexpr uint32_t external_data_field = 13;

/// Of messages within each other, so that whatever the reader takes is rewritten. Each subgraph
/// lies in an attribute of a node. Around those are a training step and its graph, and within them
/// a node, an attribute, a sparse tensor and its values.
constexpr int deepest = 2 + 3 * max_nesting + 4;

Rope rewrite_tensor(std::string_view bytes, const Relocate& relocate) {
  const bool is_external = parse_tensor_message(bytes).is_external;
  Rope rope;
  for (Fields field(bytes); field.next();) {
    const bool is_entry = is_external && field.key == nested(external_data_field);
    if (const Entry entry = is_entry ? parse_entry(field.bytes) : Entry();
        entry.key == "location") {
      if (const std::string location = relocate(entry.value); location != entry.value) {
        rope.add(Encoder().entry(external_data_field, {entry.key, location}).finish());
        continue;
      }
    }
    rope.borrow(field.whole);
  }
  return rope;
}

/// Adds a field of an `outer` message to `rope`.
void rewrite_field(Rope& rope, const Field& field, Message outer, int depth,
                   const Relocate& relocate) {
  const auto* const nesting = std::ranges::find_if(nestings, [&](const Nesting& way) {
    return way.outer == outer && nested(way.number) == field.key;
  });
  if (nesting == nestings.end()) return rope.borrow(field.whole);
  if (depth > deepest) fail(ErrorKind::invalid_model, "its graphs are nested too deeply");

  Rope inner;
  if (nesting->inner == Message::tensor) {
    inner = rewrite_tensor(field.bytes, relocate);
  } else {
    for (Fields part(field.bytes); part.next();) {
      rewrite_field(inner, part, nesting->inner, depth + 1, relocate);
    }
  }
  if (inner.is_all_borrowed()) return rope.borrow(field.whole);
  rope.add(Encoder().message(nesting->number, std::move(inner)).finish());
}

}  // namespace

Rope rewrite(std::string_view model, const Entry& property, const Relocate& relocate) {
  Rope rope;
  decoding([&] {
    for (Fields field(model); field.next();) {
      const bool is_metadata = field.key == nested(metadata_field);
      if (is_metadata && parse_entry(field.bytes).key == property.key) continue;
      rewrite_field(rope, field, Message::model, 1, relocate);
    }
  });
  rope.add(Encoder().entry(metadata_field, property).finish());
  if (rope.size() > most_model_bytes) {
    fail(ErrorKind::unsupported,
         "it would pass protobuf's limit of 2 GiB; save its weights as external data first");
  }
  return rope;
}

}  // namespace keener::onnx
