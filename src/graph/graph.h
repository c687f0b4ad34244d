// The intermediate representation: nodes and the values between them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/attributes.h"
#include "graph/constant.h"
#include "graph/dim.h"
#include "keener/session.h"

namespace keener {

/// An index into Graph::values.
using ValueId = std::int32_t;
/// Stands for an optional input or output that is left out.
inline constexpr ValueId no_value = -1;

/// The most elements that shape rules follow one by one, as they do for shapes and axes.
inline constexpr int64_t max_tracked_elements = 64;

/// What is known of a value before a run.
struct ValueInfo {
  /// Undefined if the type or the rank is unknown, and for a sequence or an optional. Then nothing
  /// else here has meaning.
  DataType type = DataType::undefined;
  Dims shape;
  /// For a small integer or boolean tensor: its elements, in row-major order.
  std::optional<Dims> elements;
  /// For a small tensor whose value is known: that value.
  Tensor tensor;

  /// All that follows from knowing the value.
  static ValueInfo of(const Tensor& tensor);

  [[nodiscard]] bool is_known() const { return type != DataType::undefined; }
  [[nodiscard]] int64_t rank() const { return std::ssize(shape); }
};

/// Whether its type and all its sizes are known.
inline bool has_fixed_shape(const ValueInfo& info) {
  return info.is_known() && to_numbers(info.shape).has_value();
}

struct Value {
  std::string name;
  ValueInfo info;
  /// Set if the value is fixed at load. No node then produces it.
  std::shared_ptr<Constant> constant;
};

struct Node {
  /// An operator's name in the registry.
  std::string op;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  Attributes attributes;
  /// The names of the file's nodes that this one stands for.
  std::vector<std::string> origins;

  /// no_value if left out.
  [[nodiscard]] ValueId input(std::size_t index) const {
    return index < inputs.size() ? inputs[index] : no_value;
  }
  /// Such as "node 'layer1/conv' (Conv)", for messages.
  [[nodiscard]] std::string describe() const;
};

/// A graph's input or output: the name and declared type that callers see, and its value.
struct Port {
  TensorSpec spec;
  ValueId value = no_value;
};

/// Each value is an input, a constant, or the output of one node. Nodes come after the nodes that
/// they read. Any value may be an output, and more than once.
struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<Port> inputs;
  std::vector<Port> outputs;

  ValueId add_value(std::string name);
  ValueId add_constant(std::string name, std::shared_ptr<Constant> constant);
  ValueId add_constant(std::string name, Tensor tensor);
  /// Gives each open dimension a symbol.
  ValueId add_input(TensorSpec spec);
  /// Declares input `index` anew, to narrow its shape before shapes are inferred.
  void declare_input(int index, TensorSpec spec);
};

/// A branch, or what a loop repeats. Its inputs are its own, and then the values that it reads from
/// the graph around it. Those come last among its node's inputs, body by body.
struct Body : Attachment {
  Graph graph;
  std::size_t captures = 0;
};

/// Throws if the graph breaks the rules above.
void verify(const Graph& graph);

/// One line for each node, for people and tests.
std::string graph_text(const Graph& graph);

}  // namespace keener
