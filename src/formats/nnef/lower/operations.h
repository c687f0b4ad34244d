// What the standard operations compute, in ONNX's operators. Those that bring tensors into the
// graph, and `update`, are the reader's.
#pragma once

#include <numbers>

#include "formats/nnef/lower/arguments.h"

namespace keener::nnef {

/// An operation's results, or the items of its one array.
using Lowered = std::vector<Expr>;

struct Operation {
  /// With spaces between.
  std::string_view names;
  Lowered (*lower)(const Arguments&) = nullptr;
};

using Operations = std::span<const Operation>;

Operations convolution_operations();
Operations elementwise_operations();
Operations normalization_operations();
Operations pooling_operations();
Operations quantization_operations();
Operations reduction_operations();
Operations region_operations();
Operations resampling_operations();
Operations sampling_operations();
Operations shape_operations();

/// Null if there is none of that name.
const Operation* find_operation(std::string_view name);

/// NNEF's `round`, which takes halves upwards.
inline Expr rounded(const Expr& x) { return (x + 0.5).then("Floor"); }

/// NNEF's `clamp`, which takes the lower bound where the two cross.
inline Expr clamped(const Expr& x, const Expr& least, const Expr& most) {
  return x.then("Min", {most}).then("Max", {least});
}

inline Expr log2_of(const Expr& x) { return x.then("Log") / std::numbers::ln2; }

}  // namespace keener::nnef
