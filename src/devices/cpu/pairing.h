// The two sides of a paired product, which kernels/paired_tiles.cpp explains.
#pragma once

#include <vector>

#include "devices/cpu/machine.h"
#include "runtime/schedule.h"

namespace keener::cpu {

inline bool is_paired(Algorithm algorithm) {
  return algorithm == Algorithm::paired || algorithm == Algorithm::winograd4_paired;
}

/// What has been taken out of a stack of packed weights.
class Pairing {
 public:
  /// Balances the panels in place. Of `weights`, only they and their sizes are read.
  Pairing(const kernels::Kernels& kernels, const kernels::WeightBalance& weights);

  /// If not, restore the panels and multiply plainly.
  [[nodiscard]] bool is_accurate() const { return is_accurate_; }
  /// Turns the panels, or a copy of them, back into plain ones.
  void restore(float* panels) const;

  /// The scratch memory that `balance` takes.
  [[nodiscard]] int64_t scratch_floats(int64_t rows) const;
  /// Returns the left side of a paired product, as a copy in `scratch`.
  [[nodiscard]] kernels::Windows balance(const kernels::Windows& left, int64_t rows,
                                         float* scratch) const;
  /// The same in place, for every layer of a stack.
  void balance_stack(kernels::Output first, int64_t rows, int64_t layer_stride,
                     kernels::RowBalance* balances) const;

  /// For a product that starts at this column.
  [[nodiscard]] kernels::ColumnBalances columns_from(int64_t column) const;
  /// For kernels::Stack.
  [[nodiscard]] int64_t balance_stride() const { return layer_floats_; }

 private:
  [[nodiscard]] kernels::WeightBalance layer_of(float* panels, int64_t layer, float* all) const;
  [[nodiscard]] const float* factors_of(int64_t layer) const;

  const kernels::Kernels& kernels_;
  kernels::WeightBalance sizes_;
  /// Each layer has its scales, its excesses and then its factors.
  int64_t layer_floats_;
  std::vector<float> floats_;
  bool is_accurate_ = true;
};

/// The floats that hold so many rows' balances.
inline int64_t balance_floats(int64_t rows) {
  return rows * static_cast<int64_t>(sizeof(kernels::RowBalance) / sizeof(float));
}

}  // namespace keener::cpu
