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
