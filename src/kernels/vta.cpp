// A VTA core's GEMM and ALU units.
#include "kernels/entries.h"

namespace keener::kernels::KEENER_ISA {
namespace {

using Signed = std::int32_t __attribute__((vector_size(sizeof(Bits))));

Signed as_signed(Bits value) { return __builtin_bit_cast(Signed, value); }

/// Sets lanes of `stray` where a shift is out of range.
template <VtaOperation operation>
Bits combine(Bits left, Bits right, Bits& stray) {
  if constexpr (operation == VtaOperation::minimum) {
    return as_signed(left) < as_signed(right) ? left : right;
  } else if constexpr (operation == VtaOperation::maximum) {
    return as_signed(left) > as_signed(right) ? left : right;
  } else if constexpr (operation == VtaOperation::add) {
    return left + right;
  } else if constexpr (operation == VtaOperation::multiply) {
    return left * right;
  } else {
    const Signed goes_left = as_signed(right) < 0;
    const Bits wanted = goes_left ? -right : right;
    const Bits distance = wanted & vta_longest_shift;
    stray |= wanted ^ distance;
    return goes_left ? left << distance
                     : __builtin_bit_cast(Bits, as_signed(left) >> as_signed(distance));
  }
}

/// In the instruction's own order, since a step may read what the one before has written.
template <VtaOperation operation>
bool run_arithmetic(const VtaArithmetic& problem) {
  const auto [micro_ops, count, outer, inner, rows] = problem.steps;
  const bool uses_immediate = problem.uses_immediate;
  const Bits immediate = static_cast<uint32_t>(problem.immediate) - Bits{};
  Bits stray{};
  for (int64_t o = 0; o < outer.count; ++o) {
    for (int64_t i = 0; i < inner.count; ++i) {
      const int64_t targets = o * outer.factors.target + i * inner.factors.target;
      const int64_t sources = o * outer.factors.source + i * inner.factors.source;
      for (int u = 0; u < count; ++u) {
        uint32_t* const target = rows + (targets + micro_ops[u].target) * vta_lanes;
        const uint32_t* const source = rows + (sources + micro_ops[u].source) * vta_lanes;
        KEENER_UNROLL
        for (int lane = 0; lane < vta_lanes; lane += lanes) {
          const Bits right = uses_immediate ? immediate : load_cells(source + lane);
          store_cells(target + lane, combine<operation>(load_cells(target + lane), right, stray));
        }
      }
    }
  }
  uint32_t any = 0;
  for (int lane = 0; lane < lanes; ++lane) any |= stray[lane];
  return any == 0;
}

/// One micro-op's steps, on one vector of each row.
void multiply_lanes(const VtaProduct& product, VtaMicroOp micro_op, int lane) {
  const VtaLoop outer = product.steps.outer;
  const VtaLoop inner = product.steps.inner;
  Bits weights[vta_pairs]{};
  int64_t held = -1;
  for (int64_t o = 0; o < outer.count; ++o) {
    for (int64_t i = 0; i < inner.count; ++i) {
      const auto row = [&](int VtaMicroOp::* role) {
        return micro_op.*role + o * outer.factors.*role + i * inner.factors.*role;
      };
      if (row(&VtaMicroOp::weights) != held) {
        held = row(&VtaMicroOp::weights);
        KEENER_UNROLL
        for (int pair = 0; pair < vta_pairs; ++pair) {
          weights[pair] =
              load_cells(product.weights + (held * vta_pairs + pair) * vta_lanes + lane);
        }
      }
      const uint32_t* const inputs = product.inputs + row(&VtaMicroOp::source) * vta_pairs;
      uint32_t* const target =
          product.steps.accumulators + row(&VtaMicroOp::target) * vta_lanes + lane;
      Bits sums = load_cells(target);
      KEENER_UNROLL
      for (int pair = 0; pair < vta_pairs; ++pair) {
        sums = in_register(dot_words(sums, inputs[pair] - Bits{}, weights[pair]));
      }
      store_cells(target, sums);
    }
  }
}

}  // namespace

/// Wrapping sums come out the same in any order. So the micro-ops go outermost, and their weights,
/// which the loops seldom change, stay in registers.
void vta_multiply(const VtaProduct& product) {
  for (int u = 0; u < product.steps.micro_op_count; ++u) {
    for (int lane = 0; lane < vta_lanes; lane += lanes) {
      multiply_lanes(product, product.steps.micro_ops[u], lane);
    }
  }
}

bool vta_combine(const VtaArithmetic& problem) {
  switch (problem.operation) {
    case VtaOperation::minimum: return run_arithmetic<VtaOperation::minimum>(problem);
    case VtaOperation::maximum: return run_arithmetic<VtaOperation::maximum>(problem);
    case VtaOperation::add: return run_arithmetic<VtaOperation::add>(problem);
    case VtaOperation::shift: return run_arithmetic<VtaOperation::shift>(problem);
    default: return run_arithmetic<VtaOperation::multiply>(problem);
  }
}

}  // namespace keener::kernels::KEENER_ISA
