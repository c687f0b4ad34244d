// ONNX's protobuf messages, as far as Keener reads them. All text and data point into the file.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/attributes.h"
#include "keener/session.h"

namespace keener::onnx {

/// How deep graphs and calls of functions may lie within each other.
inline constexpr int max_nesting = 64;

/// Protobuf's limit, beyond which other runtimes would not open a file.
inline constexpr std::size_t most_model_bytes = INT32_MAX;

/// Empty for ONNX's own domain, which has two names.
inline std::string_view plain_domain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

struct GraphMessage;

struct Entry {
  std::string_view key;
  std::string_view value;
};

/// The bytes of a repeated number field, in the pieces that they came in: one if it is packed.
using Pieces = std::vector<std::string_view>;

struct TensorMessage {
  std::string_view name;
  int64_t type = 0;
  Shape shape;
  std::optional<std::string_view> raw;
  Pieces floats;
  Pieces doubles;
  /// `int32_data`, `int64_data` and `uint64_data`, which are all varints.
  Pieces integers;
  bool is_external = false;
  std::vector<Entry> external;
};

struct SparseTensorMessage {
  TensorMessage values;
  TensorMessage indices;
  Shape shape;
};

struct AttributeMessage {
  std::string_view name;
  /// In a function: the attribute of its call that this one stands for.
  std::string_view reference;
  /// At most one of these is set. A list of strings is one string, with commas between.
  std::optional<Attribute> value;
  /// No more than one element each: they are lists to keep the common attribute small.
  std::vector<TensorMessage> tensor;
  std::vector<SparseTensorMessage> sparse_tensor;
  std::vector<GraphMessage> graph;
};

struct NodeMessage {
  std::string_view name;
  std::string_view op;
  /// Empty for ONNX's own.
  std::string_view domain;
  std::string_view overload;
  /// An empty name stands for one that is left out.
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<AttributeMessage> attributes;

  /// Its name, or else that of its first output.
  [[nodiscard]] std::string_view label() const;
  /// Its inputs, and what its subgraphs read from outside.
  [[nodiscard]] std::vector<std::string_view> names_read() const;
};

/// A graph's input or output.
struct ValueMessage {
  std::string_view name;
  /// Such as "map", if Keener has no such values.
  std::string_view other_kind;
  bool is_sequence = false;
  bool is_optional = false;
  int64_t type = 0;
  std::optional<std::vector<Dimension>> shape;
};

struct GraphMessage {
  std::vector<NodeMessage> nodes;
  std::vector<TensorMessage> initializers;
  std::vector<SparseTensorMessage> sparse_initializers;
  std::vector<ValueMessage> inputs;
  std::vector<ValueMessage> outputs;
  /// For a subgraph: the names that it reads and does not define.
  std::vector<std::string_view> outer_names;
};

struct FunctionName {
  std::string_view domain;
  std::string_view op;
  std::string_view overload;

  auto operator<=>(const FunctionName&) const = default;
};

struct FunctionMessage {
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<AttributeMessage> default_attributes;
  std::vector<NodeMessage> nodes;
  std::optional<int64_t> opset;
};

struct ModelMessage {
  Metadata metadata;
  /// The version of ONNX's own operators.
  std::optional<int64_t> opset;
  bool imports_opsets = false;
  std::optional<GraphMessage> graph;
  std::map<FunctionName, FunctionMessage> functions;
};

/// These throw if the bytes end early or are not protobuf.
ModelMessage parse_model_message(std::string_view bytes);
TensorMessage parse_tensor_message(std::string_view bytes);

}  // namespace keener::onnx
