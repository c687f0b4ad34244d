// The right sides of products, cut into panels of columns.
#pragma once

#include "devices/opencl/elements.h"

namespace keener::opencl {

struct PanelForm {
  /// Picks the elements: `batch_axes` axes that count matrices, any of depth, and the columns.
  Layout source;
  std::size_t batch_axes = 0;
  int64_t width = 0;
  /// How many zeros come after the last matrix, for windows to read in place of their padding.
  int64_t zeros = 0;
};

/// Each matrix is its panels, one after the other, and each panel is dense. What lies past the last
/// column is unset.
struct Panels {
  Array array;
  /// Of each matrix.
  Layout starts;
  int64_t width = 0;
  int64_t first_zero = 0;
};

/// A constant is packed once; anything else by kernels that this adds.
Panels pack_input(Recipe& recipe, std::size_t input, const PanelForm& form);

/// For a constant from which `transform` makes the tensor that `form` picks from.
Panels pack_transformed(Recipe& recipe, std::size_t input, const PanelForm& form,
                        const Weights::Form& key,
                        const std::function<Tensor(const Tensor&)>& transform);

}  // namespace keener::opencl
