// Adds ONNX's operators to a graph in which every shape is known.
#pragma once

#include <unordered_map>

#include "formats/nnef/language/datum.h"
#include "formats/nnef/language/types.h"
#include "ops/expansion.h"

namespace keener::nnef {

/// What stands for one of NNEF's three types.
DataType data_type_for(Primitive primitive);
Primitive primitive_for(DataType type);

Shape shape_of(const Expr& x);
inline Datum datum_of(const Expr& x) { return Datum(TensorId{x.id()}); }

/// Refuses a table of positions that is larger than the limit.
void limit_table(int64_t elements);

class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// Names the nodes that follow.
  void work_on(std::string_view identifier) { site_.origins = {std::string(identifier)}; }
  /// Hands the nodes so far to the graph.
  void flush();

  [[nodiscard]] Expr value(ValueId id) { return {&expansion_, id}; }
  /// A tensor, or a number that stands for one.
  Expr tensor(const Datum& datum);
  Expr constant(Tensor tensor) { return expansion_.constant(std::move(tensor)); }
  Expr constant(std::shared_ptr<Constant> constant);
  Expr list(const Integers& numbers) { return expansion_.list(numbers); }
  /// Adds a node that has no shape rule.
  std::vector<Expr> add_opaque(Node node, const std::vector<ValueInfo>& results);

  /// A constant, or one that is dequantised.
  [[nodiscard]] bool is_weights(const Expr& x) const;
  /// False unless it is a constant.
  [[nodiscard]] Tensor contents_of(const Expr& x) const;

  /// Weights stay weights, quantised or not, and are not read yet.
  Expr reshaped(const Expr& x, const Shape& shape);
  /// With axes of size 1 at the end, as NNEF adds them, up to `rank`.
  Expr padded_to(const Expr& x, int64_t rank);
  /// NNEF lines operands up by their first axes, and ONNX by their last. These suit ONNX.
  std::vector<Expr> aligned(std::vector<Expr> operands);
  /// `scales` and `zeros` are scalars, or lists along `axis`.
  Expr dequantized(const Expr& codes, const Expr& scales, const Expr& zeros, int64_t axis);

 private:
  struct QuantizedWeights {
    Expr codes;
    Expr scales;
    Expr zeros;
    int64_t axis = 0;
  };

  Graph& graph_;
  Node site_;
  Expansion expansion_{site_, graph_};
  std::unordered_map<ValueId, QuantizedWeights> quantized_weights_;
};

}  // namespace keener::nnef
