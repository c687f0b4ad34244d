// QuantizedConv and QuantizedMatMul, in which every form of integer product ends.
//
// Their sums are exact: (input - input zero) x (weights - weight zeros), wrapping in int32. Without
// scales, that is the output. With them, each of these follows in float32, and rounds:
//   the sum x its channel's scale; + the bias; the Rounding; the Epilogue; the output's Coding.
// The residual may have a Coding too.
#pragma once

#include <optional>

#include "ops/coding.h"
#include "ops/expansion.h"

namespace keener {

using kernels::Rounding;

struct QuantizedInput {
  /// The scales and the weight zeros are one number, or a list with one for each channel.
  enum : std::size_t { data, weights, bias, residual, scales, data_zero, weight_zeros };
};

constexpr bool is_quantized_linear(std::string_view op) {
  return op == "QuantizedConv" || op == "QuantizedMatMul";
}

std::optional<Rounding> read_rounding(const Attributes& attributes);
void write_rounding(const Rounding& rounding, Attributes& attributes);

/// Bytes and what makes them floats. The zero may be absent.
struct QuantizedExpr {
  Expr bytes;
  Expr scale;
  Expr zero;

  [[nodiscard]] Expr dequantized() const { return bytes.then("DequantizeLinear", {scale, zero}); }
};

/// To uint8, by the range of its own values and 0.
QuantizedExpr dynamically_quantized(const Expr& x);

/// In float32, from exact sums. `bias` is optional, and in the sums' unit.
Expr scaled_product(const QuantizedExpr& left, const QuantizedExpr& right, const Expr& bias = {});

/// The longest sum of products of any bytes that is sure to fit 32 bits.
inline constexpr int64_t longest_safe_sum = INT32_MAX / (UINT8_MAX * UINT8_MAX);

}  // namespace keener
