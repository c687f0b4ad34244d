// A convolution's input as the dot products read it.
#pragma once

#include <vector>

#include "devices/cpu/bands.h"
#include "devices/cpu/cell_weights.h"
#include "ops/coding.h"

namespace keener::cpu {

/// Unsigned bytes in whole cells are read where they lie, if no window overhangs. Otherwise a task
/// converts its band of the input and pads it: one pass over data that every column then reuses.
class CellSource {
 public:
  /// For a flattened convolution, and bands up to `largest`.
  CellSource(const Convolution& convolution, const Band& largest, const CellWeights& weights,
             DataType type, const kernels::Kernels& kernels);

  [[nodiscard]] int64_t scratch_bytes() const { return scratch_bytes_; }
  [[nodiscard]] int64_t line_bytes() const { return line_bytes_; }
  [[nodiscard]] std::size_t table_bytes() const {
    return (row_offsets_.size() + run_offsets_.size()) * sizeof(int64_t);
  }

  /// Returns the corner of the band's first window.
  const std::uint8_t* prepare(const Band& band, const void* input, const Coding& coding,
                              std::uint8_t* scratch) const;

  /// The inputs of a product, for one group.
  [[nodiscard]] kernels::DotProduct windows(const std::uint8_t* corner, int64_t group) const {
    return {.inputs = corner + group * group_bytes_,
            .row_offsets = row_offsets_.data(),
            .run_offsets = run_offsets_.data(),
            .run_count = std::ssize(run_offsets_),
            .run_cells = run_cells_};
  }

  /// Of a step of depth, from a window's corner.
  [[nodiscard]] int64_t offset_of(int64_t depth) const {
    return run_offsets_[depth / run_cells_] + depth % run_cells_ * kernels::cell_bytes;
  }

 private:
  void convert(const void* input, int64_t first, int64_t pixels, const Coding& coding,
               std::uint8_t* target) const;
  template <typename Element>
  void convert_singly(const std::uint8_t* source, int64_t pixels, const Coding& coding,
                      std::uint8_t* target) const;

  const kernels::Kernels& kernels_;
  Convolution convolution_;
  CellForm form_;
  int64_t group_bytes_;
  /// Whether a pixel's channels need no padding between its groups.
  bool groups_are_adjacent_;
  int64_t pixel_bytes_ = 0;
  int64_t line_bytes_ = 0;
  /// 0 if the input is read in place.
  int64_t scratch_bytes_ = 0;
  int64_t run_cells_ = 0;
  std::vector<int64_t> row_offsets_;
  std::vector<int64_t> run_offsets_;
};

}  // namespace keener::cpu
