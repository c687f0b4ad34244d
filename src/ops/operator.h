// What defines an operator, and the registry of them all.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/layout.h"
#include "graph/graph.h"

namespace keener {

class Expansion;

/// What a shape rule sees. Every input that is present has a known type and rank.
struct ShapeQuery {
  const Attributes& attributes;
  /// Null where an optional input is left out.
  std::span<const ValueInfo* const> inputs;
  std::size_t output_count = 1;

  [[nodiscard]] bool has(std::size_t index) const {
    return index < inputs.size() && inputs[index] != nullptr;
  }
  [[nodiscard]] const ValueInfo& operator[](std::size_t index) const { return *inputs[index]; }
};

/// What a reference sees. The shape rule has accepted these inputs.
struct Call {
  const Attributes& attributes;
  /// False where an optional input is left out.
  std::span<const Tensor> inputs;
  /// Allocated as the shape rule says, with unset elements; never all empty. A data-dependent
  /// operator gets false ones, and assigns them.
  std::span<Tensor> outputs;

  [[nodiscard]] bool has(std::size_t index) const { return index < inputs.size() && inputs[index]; }
  [[nodiscard]] const Tensor& operator[](std::size_t index) const { return inputs[index]; }
};

/// What a view rule sees. The shape rule has accepted these inputs.
struct ViewQuery {
  const Attributes& attributes;
  /// The inputs whose values are known, as all parameters are; false for the others.
  std::span<const Tensor> inputs;
  /// Where the first input's elements lie.
  const Layout& source;
  std::span<const Shape> output_shapes;
};

/// A set of positions in a node's inputs.
class InputSet {
 public:
  constexpr InputSet(std::initializer_list<unsigned> positions = {}) {
    for (const unsigned position : positions) bits_ |= 1U << position;
  }
  [[nodiscard]] constexpr bool contains(std::size_t position) const {
    return position < 32 && (bits_ >> position & 1U) != 0;
  }

 private:
  std::uint32_t bits_ = 0;
};

inline constexpr int any_number = INT32_MAX;

/// An operator has one meaning: that of the newest ONNX operator of its name, unless its definition
/// says otherwise. Readers translate older forms.
struct Operator {
  std::string_view name;
  /// The first `min_inputs` are required, and so are all of any_number.
  int min_inputs = 1;
  int max_inputs = 1;
  /// How many of the last of `max_inputs` only passes may add.
  int fused_inputs = 0;
  int max_outputs = 1;
  /// The attributes that a file may set, with spaces between. Readers refuse any other.
  std::string_view attributes;
  /// Inputs whose values, and not only their shapes, decide the outputs' shapes.
  InputSet parameters;

  /// The shape rule: one result for each of the node's outputs. It runs at load on symbolic sizes,
  /// where it says what it can (Dim::unknown, or an unknown ValueInfo), and again in each plan,
  /// on numbers and with every parameter's `tensor` set. There it must reject all that the
  /// reference or a kernel could not survive. It is null for compounds, and for the operators that
  /// take or give more than tensors.
  std::vector<ValueInfo> (*infer)(const ShapeQuery&) = nullptr;
  /// The reference: plain code on dense tensors. It folds constants, runs what no kernel takes, and
  /// is the oracle for the kernels.
  void (*compute)(const Call&) = nullptr;
  /// For operators that only rearrange their first input: each output's layout in that input's
  /// memory, or nothing if this case needs a copy.
  std::optional<std::vector<Layout>> (*view)(const ViewQuery&) = nullptr;

  /// Says in other operators what the node means, or says nothing to leave it as it is. It is
  /// asked once the inputs' types and ranks are known; at any time, if the node is data-dependent.
  /// A compound has only this.
  void (*expand)(Expansion&) = nullptr;

  /// Only running it tells the outputs' sizes, so it runs by itself, between plans.
  bool data_dependent = false;
  /// Its inputs alone do not decide its result, so it is never folded or merged.
  bool is_impure = false;
  /// It reads its inputs' shapes and never their elements, which may be absent.
  bool reads_only_shapes = false;
};

/// Null if there is none of that name.
const Operator* find_operator(std::string_view name);
std::span<const Operator* const> all_operators();
/// Whether only readers and passes make it, so that no file may name it.
bool is_internal(const Operator& op);

/// The node's operator, which must exist.
const Operator& operator_of(const Node& node);

/// Checks the number of inputs and outputs, and applies the shape rule. If an input is unknown, so
/// are the outputs. Errors name the node.
std::vector<ValueInfo> infer_outputs(const Node& node, std::span<const ValueInfo* const> inputs);

/// Applies the shape rule, then the reference. Errors name the node.
std::vector<Tensor> evaluate(const Node& node, std::span<const Tensor> inputs);

/// The same for an operator by name, with one output.
Tensor evaluate_one(std::string_view op, const std::vector<Tensor>& inputs,
                    const Attributes& attributes = {});

}  // namespace keener
