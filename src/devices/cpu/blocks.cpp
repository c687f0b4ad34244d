#include "devices/cpu/blocks.h"

#include <algorithm>

namespace keener::cpu {
namespace {

std::vector<Layout> with_rows_last(std::vector<Layout> starts, int64_t fewest_rows) {
  const Shape shape = starts[0].shape;
  if (shape.back() >= fewest_rows) return starts;
  const AxisOrder order =
      order_with_innermost(shape.size(), std::ranges::max_element(shape) - shape.begin());
  for (Layout& layout : starts) layout = layout.permuted(order);
  return starts;
}

}  // namespace

RowBlocks::RowBlocks(std::span<const Layout> starts, int64_t block_rows, int64_t fewest_rows)
    : starts_(with_rows_last(coalesce(starts), fewest_rows)),
      blocks_(starts_[0].shape.back(), block_rows),
      planes_(starts_[0].size() / starts_[0].shape.back()) {}

int64_t RowBlocks::offset(std::size_t operand, int64_t block) const {
  const Layout& layout = starts_[operand];
  return offset_at(layout, layout.rank() - 1, block / blocks_.count()) +
         blocks_[block % blocks_.count()].begin * layout.strides.back();
}

Schedule guess_row_blocks(int64_t row_size) {
  // A microsecond or two of work: about what it costs to hand a task to another core.
  constexpr int64_t task_floats = 8192;
  return {.block_rows = ceil_div(task_floats, row_size)};
}

}  // namespace keener::cpu
