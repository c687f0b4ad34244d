// What the model of a VTA core asks of the kernels. Indices and factors count rows.
#pragma once

#include <cstdint>

namespace keener::kernels {

inline constexpr int vta_lanes = 16;
/// Inputs and weights are held as pairs of 16-bit words, since byte products saturate on some sets.
inline constexpr int vta_pairs = vta_lanes / 2;

/// In the order of their opcodes.
enum class VtaOperation : int { minimum, maximum, add, shift, multiply };

/// The most that `shift` may move by, either way.
inline constexpr int vta_longest_shift = 31;

struct VtaMicroOp {
  int target = 0;
  int source = 0;
  int weights = 0;
};

struct VtaLoop {
  int count = 0;
  /// What each turn adds to every micro-op.
  VtaMicroOp factors;
};

/// The steps of a GEMM or an ALU instruction, all of whose rows exist.
struct VtaSteps {
  const VtaMicroOp* micro_ops = nullptr;
  int micro_op_count = 0;
  VtaLoop outer;
  VtaLoop inner;
  std::uint32_t* accumulators = nullptr;
};

struct VtaProduct {
  VtaSteps steps;
  /// A row is `vta_pairs` pairs.
  const std::uint32_t* inputs = nullptr;
  /// For each pair of inputs, a row has a pair of weights for each lane.
  const std::uint32_t* weights = nullptr;
};

struct VtaArithmetic {
  VtaSteps steps;
  VtaOperation operation = VtaOperation::add;
  bool uses_immediate = false;
  int immediate = 0;
};

}  // namespace keener::kernels
