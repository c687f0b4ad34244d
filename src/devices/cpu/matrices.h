// Operands seen as batches of matrices, broadcast against each other as MatMul does.
#pragma once

#include "devices/cpu/blocks.h"
#include "runtime/geometry.h"

namespace keener::cpu {

struct Matrices {
  /// `layout` has rank 2 or more. `batch` is the leading axes of the result.
  Matrices(const Layout& layout, const Shape& batch)
      : starts(axes_between(layout, 0, layout.rank() - 2).broadcast_to(batch)),
        rows(layout.shape[layout.rank() - 2]),
        columns(layout.shape.back()),
        row_stride(layout.strides[layout.rank() - 2]),
        column_stride(columns == 1 ? 1 : layout.strides.back()) {}

  [[nodiscard]] int64_t at(int64_t matrix, int64_t row = 0, int64_t column = 0) const {
    return offset_at(starts, starts.rank(), matrix) + row * row_stride + column * column_stride;
  }

  Layout starts;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
};

/// A MatMul's operands. With one matrix on the right, all the rows on the left are one matrix too.
struct ProductGeometry {
  static ProductGeometry of(const Workload& workload) {
    // A vector on the left is one row, and so is its result.
    const auto as_matrices = [](const Layout& layout) {
      return layout.rank() == 1 ? layout.broadcast_to({1, layout.shape[0]}) : layout;
    };
    Layout left = as_matrices(workload.inputs[0].layout);
    Layout output = as_matrices(workload.outputs[0].layout);
    const Layout& right = workload.inputs[1].layout;
    if (right.rank() == 2) {
      const int64_t rows = output.size() / output.shape.back();
      for (Layout* layout : {&left, &output}) {
        const int64_t stride = layout->row_stride(row_major_order(layout->rank())).value_or(0);
        *layout = {{rows, layout->shape.back()}, {stride, 1}};
      }
    }
    const Shape batch(output.shape.begin(), output.shape.end() - 2);
    return {element_count(batch), {left, batch}, {right, batch}, {output, batch}};
  }

  int64_t count;
  Matrices left;
  Matrices right;
  Matrices output;
};

inline Shape batch_of(const Operand& operand) {
  return {operand.shape().begin(), operand.shape().end() - 2};
}

/// A product's right side is packed, from contiguous rows or contiguous columns.
inline void require_packable(const Workload& workload, std::size_t input, Terms& terms) {
  const Layout& layout = workload.inputs[input].layout;
  if (!layout.is_contiguous_along(std::ssize(layout.shape) - 2)) {
    require_contiguous_rows(workload, input, terms);
  }
}

}  // namespace keener::cpu
