// The VTA's GEMM and ALU, beside the steps as its instruction set defines them.
#include <algorithm>
#include <array>
#include <cstring>
#include <random>

#include "kernels/fixture.h"

namespace keener::kernels {
namespace {

constexpr int vta_rows = 16;

using VtaRows = std::vector<std::array<std::int32_t, vta_lanes>>;

class VtaUnits : public Kernel {
 protected:
  /// Few rows, so that steps often meet each other's results.
  void draw() {
    const auto small = [&] { return static_cast<int>(bits() % 3); };
    for (VtaMicroOp& micro_op : micro_ops) micro_op = {small(), small(), small()};
    const auto loop = [&] { return VtaLoop{1 + small(), {small(), small(), small()}}; };
    for (auto& row : found) std::ranges::generate(row, std::ref(bits));
    expected = found;
    steps = {micro_ops.data(), 1 + small(), loop(), loop(),
             reinterpret_cast<uint32_t*>(found.data())};
  }

  void for_each_step(const auto& visit) const {
    for (int o = 0; o < steps.outer.count; ++o) {
      for (int i = 0; i < steps.inner.count; ++i) {
        for (int u = 0; u < steps.micro_op_count; ++u) {
          const auto row = [&](auto role) {
            return micro_ops[u].*role + o * steps.outer.factors.*role +
                   i * steps.inner.factors.*role;
          };
          visit(row(&VtaMicroOp::target), row(&VtaMicroOp::source), row(&VtaMicroOp::weights));
        }
      }
    }
  }

  std::mt19937 bits{1};
  std::array<VtaMicroOp, 3> micro_ops;
  VtaSteps steps;
  VtaRows found{vta_rows};
  VtaRows expected;
};

KEENER_ON_EVERY_SET(VtaUnits);

TEST_P(VtaUnits, Multiply) {
  for_cases(20, [&](int64_t index) {
    draw();
    const auto cells = [&](std::vector<std::int16_t>& words, int count) {
      for (int i = 0; i < count; ++i)
        words.push_back(static_cast<std::int8_t>(index == 0 ? 128 : bits()));
      std::vector<uint32_t> pairs(count / 2);
      std::memcpy(pairs.data(), words.data(), 2 * words.size());
      return pairs;
    };
    std::vector<std::int16_t> inputs;
    std::vector<std::int16_t> weights;
    kernels.vta_multiply({steps, cells(inputs, vta_rows * vta_lanes).data(),
                          cells(weights, vta_rows * vta_lanes * vta_lanes).data()});
    for_each_step([&](int target, int source, int block) {
      for (int lane = 0; lane < vta_lanes; ++lane) {
        int64_t sum = expected[target][lane];
        for (int k = 0; k < vta_lanes; ++k) {
          sum += int64_t{inputs[source * vta_lanes + k]} *
                 weights[((block * vta_pairs + k / 2) * vta_lanes + lane) * 2 + k % 2];
        }
        expected[target][lane] = static_cast<std::int32_t>(sum);
      }
    });
    EXPECT_EQ(found, expected);
  });
}

TEST_P(VtaUnits, Combine) {
  for_cases(200, [&](int64_t index) {
    draw();
    const VtaArithmetic problem{steps, static_cast<VtaOperation>(index % 5), index % 2 == 0,
                                static_cast<int>(bits() % 69) - 34};
    const bool shifts = problem.operation == VtaOperation::shift;
    for (auto& row : found) {
      for (std::int32_t& lane : row) lane = shifts && !problem.uses_immediate ? lane % 3 : lane;
    }
    expected = found;
    bool is_defined = true;
    for_each_step([&](int target, int source, int /*block*/) {
      for (int lane = 0; lane < vta_lanes; ++lane) {
        const int64_t left = expected[target][lane];
        const int64_t right = problem.uses_immediate ? problem.immediate : expected[source][lane];
        is_defined = is_defined && (!shifts || std::abs(right) < 32);
        const std::array results{std::min(left, right), std::max(left, right), left + right,
                                 right < 0 ? left << (-right & 31) : left >> (right & 31),
                                 left * right};
        expected[target][lane] = static_cast<std::int32_t>(results[index % 5]);
      }
    });
    EXPECT_EQ(kernels.vta_combine(problem), is_defined);
    EXPECT_TRUE(!is_defined || found == expected);
  });
}

}  // namespace
}  // namespace keener::kernels
