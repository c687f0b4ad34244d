// Matrices, beyond their plain product.

#include <algorithm>
#include <array>

#include "ops/cast.h"
#include "ops/elements.h"
#include "ops/expansion.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

void expand_eye_like(Expansion& node) {
  const Expr x = node.input(0, 2, "the input");
  const Expr rows = node.count_to(x.size(0)).unsqueezed({1});
  const Expr diagonals = node.count_to(x.size(1)) - rows;
  const int64_t type = node.attributes().integer("dtype", onnx_code_of(x.type()));
  node.give(0, diagonals.then("Equal", {node.list({node.attributes().integer("k", 0)})})
                   .cast(data_type_from_onnx(type)));
}

Results infer_determinant(const ShapeQuery& query) {
  require_type(query[0], Types::floats);
  require_min_rank(query[0], 2, "the input");
  const Dims& shape = query[0].shape;
  same_size(shape.back(), shape[shape.size() - 2], "the numbers of rows and columns");
  return single(query[0].type, {shape.begin(), shape.end() - 2});
}

/// By elimination, with the largest pivot in each column.
double determinant(std::span<double> matrix, int64_t size) {
  const auto row_at = [&](int64_t row) { return matrix.subspan(row * size, size); };
  double product = 1;
  for (int64_t column = 0; column < size && product != 0; ++column) {
    int64_t pivot = column;
    for (int64_t row = column + 1; row < size; ++row) {
      if (std::abs(row_at(row)[column]) > std::abs(row_at(pivot)[column])) pivot = row;
    }
    const std::span<double> top = row_at(column);
    if (pivot != column) std::ranges::swap_ranges(top, row_at(pivot));
    product *= pivot != column ? -top[column] : top[column];
    for (int64_t row = column + 1; row < size && product != 0; ++row) {
      const double factor = row_at(row)[column] / top[column];
      for (int64_t i = column; i < size; ++i) row_at(row)[i] -= factor * top[i];
    }
  }
  return product;
}

void compute_determinant(const Call& call) {
  const int64_t size = call[0].shape().back();
  std::vector<double> values = widen<double>(call[0]);
  std::vector<double> results(call.outputs[0].size());
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    results[i] = determinant(std::span(values).subspan(i * size * size, size * size), size);
  }
  narrow(results, call.outputs[0]);
}

enum GroupedInput : std::size_t { tokens, group_weights, groups, group_bias };

Results infer_grouped(const ShapeQuery& query) {
  require_type(query[tokens], Types::floats);
  require_same_type(query[tokens], query[group_weights]);
  require_type(query[groups], Types::indices);
  require_rank(query[tokens], 2, "the input");
  require_rank(query[group_weights], 3, "the weights");
  require_rank(query[groups], 2, "the group indices");
  const bool is_transposed = query.attributes.flag("transB");
  const Dims& stack = query[group_weights].shape;
  same_size(query[tokens].shape[1], stack[is_transposed ? 2 : 1], "the inner sizes");
  const Dim columns = stack[is_transposed ? 1 : 2];
  if (query.has(group_bias)) require_shape(query[group_bias], {stack[0], columns}, "the bias");
  return single(query[tokens].type,
                {same_size(query[tokens].shape[0], query[groups].shape[0], "the numbers of rows"),
                 query[groups].shape[1], columns});
}

void compute_grouped(const Call& call) {
  const int64_t depth = call[tokens].shape()[1];
  const int64_t choices = call[groups].shape()[1];
  const int64_t columns = call.outputs[0].shape()[2];
  const bool is_transposed = call.attributes.flag("transB");
  const std::vector<double> inputs = widen<double>(call[tokens]);
  std::vector<double> weight_column(depth);
  std::vector<double> results(columns);
  int64_t choice = 0;
  for (const int64_t group : widen<int64_t>(call[groups])) {
    if (group < 0 || group >= call[group_weights].shape()[0]) {
      fail(ErrorKind::invalid_input, "there is no group {}", group);
    }
    std::ranges::fill(results, 0);
    if (call.has(group_bias)) load_elements<double>(call[group_bias], group * columns, 1, results);
    for (int64_t column = 0; column < columns; ++column) {
      load_elements<double>(call[group_weights],
                            group * depth * columns + column * (is_transposed ? depth : 1),
                            is_transposed ? 1 : columns, weight_column);
      for (int64_t i = 0; i < depth; ++i) {
        results[column] += inputs[choice / choices * depth + i] * weight_column[i];
      }
    }
    store_elements<double>(results, call.outputs[0], columns * choice++);
  }
}

constexpr auto linear_algebra_family = std::to_array<Operator>({
    compound("EyeLike", expand_eye_like, {}, "dtype k"),
    {.name = "Det", .infer = infer_determinant, .compute = compute_determinant},
    {.name = "GroupedMatMul",
     .min_inputs = 3,
     .max_inputs = 4,
     .attributes = "transB",
     .infer = infer_grouped,
     .compute = compute_grouped},
});

}  // namespace

Family linear_algebra_operators() { return linear_algebra_family; }

}  // namespace keener
