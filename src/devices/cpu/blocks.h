// Cutting work into the tasks that threads share.
#pragma once

#include <vector>

#include "base/arithmetic.h"
#include "base/layout.h"
#include "runtime/workload.h"

namespace keener::cpu {

/// `total` items in blocks of nearly equal size: whole `unit`s, at most `most` but at least one.
class Blocks {
 public:
  Blocks() = default;
  Blocks(int64_t total, int64_t most, int64_t unit = 1)
      : total_(total),
        unit_(unit),
        units_(ceil_div(total, unit)),
        count_(ceil_div(units_, std::max<int64_t>(most / unit, 1))) {}

  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] int64_t largest() const { return (*this)[0].size(); }
  [[nodiscard]] Range operator[](int64_t index) const {
    const Range units = even_part(units_, count_, index);
    return {units.begin * unit_, std::min(units.end * unit_, total_)};
  }

 private:
  int64_t total_ = 0;
  int64_t unit_ = 1;
  int64_t units_ = 0;
  int64_t count_ = 0;
};

/// The rows of several operands, in blocks within which each operand's rows are evenly spaced.
class RowBlocks {
 public:
  /// `starts` has a layout for each operand, all of one shape, whose elements are the rows' starts.
  /// Blocks go along the innermost axis, or along the longest if that has under `fewest_rows`.
  RowBlocks(std::span<const Layout> starts, int64_t block_rows, int64_t fewest_rows = 1);

  [[nodiscard]] int64_t count() const { return planes_ * blocks_.count(); }
  [[nodiscard]] int64_t rows(int64_t block) const {
    return blocks_[block % blocks_.count()].size();
  }
  [[nodiscard]] int64_t stride(std::size_t operand) const {
    return starts_[operand].strides.back();
  }
  [[nodiscard]] int64_t offset(std::size_t operand, int64_t block) const;

 private:
  std::vector<Layout> starts_;
  Blocks blocks_;
  int64_t planes_;
};

/// For work that is a few passes over rows of `row_size` floats.
Schedule guess_row_blocks(int64_t row_size);

}  // namespace keener::cpu
