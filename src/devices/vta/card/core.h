// What a core's instructions do to its buffers and to the card's memory, bit for bit.
#pragma once

#include <vector>

#include "devices/vta/isa.h"
#include "kernels/kernels.h"

namespace keener::vta {

/// Does a LOAD of micro-ops that a Stream has accepted.
void load_micro_ops(const Transfer& transfer, const uint8_t* memory, std::span<MicroOp> buffer);

/// Its buffers start as zeros, so that no program sees another's data.
class Core {
 public:
  Core(const kernels::Kernels& kernels, uint8_t* memory);

  /// For an instruction that a Stream has accepted. Throws if a micro-op leads out of a buffer, or
  /// a shift is too long.
  void execute(const Instruction& instruction);

  [[nodiscard]] std::span<const MicroOp> micro_ops() const { return micro_ops_; }

 private:
  void load(const Transfer& transfer);
  void store(const Transfer& transfer);
  void multiply(const Sweep& sweep);
  void combine(const Sweep& sweep);
  kernels::VtaSteps steps_of(const Sweep& sweep);
  void require_rows(const Sweep& sweep, int MicroOp::* index, Buffer buffer) const;

  const kernels::Kernels& kernels_;
  uint8_t* memory_;
  std::vector<MicroOp> micro_ops_;
  /// In the kernels' forms.
  std::vector<std::uint32_t> weights_;
  std::vector<std::uint32_t> inputs_;
  std::vector<std::uint32_t> accumulators_;
};

}  // namespace keener::vta
