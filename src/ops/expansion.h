// Writing an operator in terms of others, with its inputs' types and ranks at hand.
#pragma once

#include <set>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ops/operator.h"

namespace keener {

class Expr;

/// A size or a position: a number, or a tensor that holds one.
using Size = std::variant<int64_t, Expr>;

/// A value of the graph, or none. Computing with it adds nodes to its Expansion.
class Expr {
 public:
  Expr() = default;
  Expr(Expansion* owner, ValueId id) : owner_(owner), id_(id) {}

  explicit operator bool() const { return id_ != no_value; }
  [[nodiscard]] ValueId id() const { return id_; }
  [[nodiscard]] ValueInfo info() const;
  [[nodiscard]] DataType type() const { return info().type; }
  [[nodiscard]] int64_t rank() const { return info().rank(); }
  /// As a list of one, so that sizes can be computed with and joined into shapes.
  [[nodiscard]] Expr size(int64_t axis) const;
  [[nodiscard]] Expr shape() const { return then("Shape"); }

  /// The operator on this, and then on `others`.
  [[nodiscard]] Expr then(std::string op, std::vector<Expr> others = {},
                          Attributes attributes = {}) const;
  /// A scalar of this value's type.
  [[nodiscard]] Expr scalar(double value) const;
  [[nodiscard]] Expr cast(DataType type) const;
  /// The same, unless it is a 16-bit float.
  [[nodiscard]] Expr at_least_float32() const;
  [[nodiscard]] Expr reshaped_like(const Expr& other) const;
  /// A size of 0 means 0.
  [[nodiscard]] Expr reshaped(const std::vector<Size>& sizes) const;
  [[nodiscard]] Expr transposed(Integers order) const;
  [[nodiscard]] Expr unsqueezed(const Integers& axes) const;
  [[nodiscard]] Expr squeezed(const Integers& axes) const;
  [[nodiscard]] Expr sliced(int64_t axis, const Size& begin, const Size& end = INT64_MAX,
                            int64_t step = 1) const;
  /// Position `index` along `axis`, without that axis.
  [[nodiscard]] Expr at(int64_t axis, int64_t index) const;
  [[nodiscard]] Expr joined(int64_t axis, std::vector<Expr> others) const;
  /// With a Reduce operator. No axes mean no change.
  [[nodiscard]] Expr reduced(std::string op, const Integers& axes, bool keeps_axes = true) const;

  friend Expr operator+(Expr x, Expr y) { return x.then("Add", {y}); }
  friend Expr operator-(Expr x, Expr y) { return x.then("Sub", {y}); }
  friend Expr operator*(Expr x, Expr y) { return x.then("Mul", {y}); }
  friend Expr operator/(Expr x, Expr y) { return x.then("Div", {y}); }
  friend Expr operator+(Expr x, double y) { return y == 0 ? x : x + x.scalar(y); }
  friend Expr operator-(Expr x, double y) { return y == 0 ? x : x - x.scalar(y); }
  friend Expr operator*(Expr x, double y) { return y == 1 ? x : x * x.scalar(y); }
  friend Expr operator/(Expr x, double y) { return y == 1 ? x : x / x.scalar(y); }

 private:
  Expansion* owner_ = nullptr;
  ValueId id_ = no_value;
};

/// A node, and the nodes that are to take its place.
class Expansion {
 public:
  Expansion(const Node& node, Graph& graph) : node_(node), graph_(graph) {}

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] const Attributes& attributes() const { return node_.attributes; }
  /// False if it is left out.
  [[nodiscard]] Expr operator[](std::size_t input) { return {this, node_.input(input)}; }
  /// The same, checking its rank.
  [[nodiscard]] Expr input(std::size_t index, int64_t rank, std::string_view what);
  [[nodiscard]] bool is_constant(std::size_t input) const {
    return graph_.values[node_.inputs[input]].constant != nullptr;
  }
  [[nodiscard]] bool wants(std::size_t output) const {
    return output < node_.outputs.size() && node_.outputs[output] != no_value;
  }

  Expr constant(Tensor tensor);
  Expr list(const Integers& numbers);
  Expr list_of(const std::vector<Size>& sizes);
  /// 0, 1, ... up to but without `count`.
  Expr count_to(const Expr& count);
  /// Its inputs may be false, to leave them out.
  Expr add(std::string op, const std::vector<Expr>& inputs, Attributes attributes = {});

  /// Makes `value` one of the node's outputs, if it has that one.
  void give(std::size_t output, const Expr& value);
  /// Gives the outputs of a graph that is fed `inputs`.
  void give_results_of(const Graph& graph, std::span<const ValueId> inputs);
  /// Those added so far, for a caller that builds a whole graph this way.
  std::vector<Node> take_nodes() { return std::exchange(nodes_, {}); }

 private:
  friend class Expr;
  friend std::vector<Node> expansion_of(const Node& node, Graph& graph, void (*rule)(Expansion&));

  const Node& node_;
  Graph& graph_;
  std::vector<Node> nodes_;
  std::set<std::size_t> given_;
};

struct Arity {
  int least_inputs = 1;
  int most_inputs = 1;
  int most_outputs = 1;
};

constexpr Operator compound(std::string_view name, void (*expand)(Expansion&), Arity arity = {},
                            std::string_view attributes = {}) {
  return {.name = name,
          .min_inputs = arity.least_inputs,
          .max_inputs = arity.most_inputs,
          .max_outputs = arity.most_outputs,
          .attributes = attributes,
          .expand = expand};
}

/// Nodes that give the same outputs, on new values in `graph`. None if the node has no expansion,
/// or none yet. Errors name the node.
std::vector<Node> expansion_of(const Node& node, Graph& graph, void (*rule)(Expansion&));

}  // namespace keener
