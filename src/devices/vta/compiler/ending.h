// What a fused node does between its sums and its bytes, where an integer ALU can do that too.
#pragma once

#include <optional>

#include "ops/coding.h"

namespace keener::vta {

/// The card's bytes are all signed, so an unsigned one is kept 128 lower.
inline constexpr int unsigned_offset = 128;

constexpr int signed_zero(const Coding& coding) {
  return coding.zero - (coding.is_signed ? 0 : unsigned_offset);
}

/// output = clamp(round((rounding(value) + residual) / output.scale) + its zero, low, high)
struct Ending {
  std::optional<kernels::Rounding> rounding;
  std::optional<Coding> residual;
  Coding output;
  /// As the card's bytes.
  int low = INT8_MIN;
  int high = INT8_MAX;

  /// For QuantizedConv, QuantizedMatMul and QuantizedAveragePool. Nothing if the output is floats,
  /// or the activation is no clamp.
  static std::optional<Ending> of_sums(const Attributes& attributes, bool has_residual);
  /// For a QuantizedChain that at most adds two inputs, and clamps. The second is the residual.
  static std::optional<Ending> of_chain(const Attributes& attributes, std::size_t inputs);
};

}  // namespace keener::vta
