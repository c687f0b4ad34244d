// The matrix product behind convolution, deconvolution, fully connected layers and matrix multiply.
#pragma once

#include <utility>

#include "base/thread_pool.h"
#include "openvx/nodes/neural/dots.h"
#include "openvx/nodes/neural/numbers.h"

namespace keener::vx::neural {

struct ProductShape {
  int64_t rows;
  int64_t columns;
  /// The items in each row and each column.
  int64_t depth;
};

/// Multiplies rows that lie one after the other by columns that `gather(column, int16_t*)` writes
/// out. Each exact sum goes to `finisher(column)(row, sum)`, in two steps so that a column's place
/// in the output is found once for many rows.
template <typename T, typename Gather, typename Finisher>
void multiply_out(Team& team, const ProductShape& shape, const T* rows, const Gather& gather,
                  const Finisher& finisher) {
  // Rows are split too, since a fully connected layer may have a single column.
  constexpr int64_t rows_in_task = 64;
  const int64_t bands = ceil_div(shape.rows, rows_in_task);
  const auto dots = loops<DotLoops<T>>().dots;
  // A line between the members' columns keeps them from sharing one.
  const int64_t room = dot_columns * shape.depth + int64_t{cache_line};
  std::vector<int16_t> scratch(room * team.capacity());

  team.share(ceil_div(shape.columns, dot_columns) * bands, [&](Tasks& tasks) {
    int16_t* const columns = &scratch[room * tasks.member()];
    int64_t gathered = -1;
    while (const std::optional<int64_t> task = tasks.next()) {
      const int64_t first = *task / bands * dot_columns;
      const int64_t count = std::min<int64_t>(dot_columns, shape.columns - first);
      if (std::exchange(gathered, first) != first) {
        for (int64_t at = 0; at < count; ++at) gather(first + at, columns + at * shape.depth);
      }
      const Range band = even_part(shape.rows, bands, *task % bands);
      int64_t sums[rows_in_task][dot_columns];
      for (int64_t row = 0; row < band.size(); ++row) {
        dots(rows + (band.begin + row) * shape.depth, columns, shape.depth, sums[row]);
      }
      for (int64_t at = 0; at < count; ++at) {
        const auto finish = finisher(first + at);
        for (int64_t row = 0; row < band.size(); ++row) finish(band.begin + row, sums[row][at]);
      }
    }
  });
}

}  // namespace keener::vx::neural
