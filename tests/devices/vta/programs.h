// Small programs, written out instruction by instruction.
#pragma once

#include <algorithm>

#include "devices/cpu/machine.h"
#include "devices/vta/card/card.h"

namespace keener::vta {

using Program = std::vector<Instruction>;

inline constexpr int64_t test_memory_bytes = 1 << 20;
inline constexpr int64_t data_address = 0x10000;
inline constexpr Instruction finish_line{.opcode = Opcode::finish};
inline constexpr Neighbours previous{.previous = true};
inline constexpr Neighbours next{.next = true};

inline const kernels::Kernels& best_kernels() { return cpu::choose_kernels(""); }

/// Dense rows, from the start of the buffer.
inline Instruction move(Buffer buffer, int rows, int64_t address = data_address) {
  return {.opcode = buffer == Buffer::outputs ? Opcode::store : Opcode::load,
          .transfer = {buffer, 0, static_cast<std::uint32_t>(address / facts_of(buffer).bytes), 1,
                       rows, rows}};
}

/// With micro-op 0, which is all zeros until something is loaded. Each step has its own target.
inline Instruction gemm(int steps) {
  return {.opcode = Opcode::gemm,
          .sweep = {.end_micro_op = 1, .outer = {1}, .inner = {steps, {.target = 1}}}};
}

inline Instruction alu(Operation operation, int immediate, int steps = 1) {
  Instruction instruction = gemm(steps);
  instruction.opcode = Opcode::alu;
  instruction.sweep.operation = operation;
  instruction.sweep.uses_immediate = true;
  instruction.sweep.immediate = immediate;
  return instruction;
}

inline Instruction with(Instruction instruction, Neighbours pops, Neighbours pushes = {}) {
  instruction.pops = pops;
  instruction.pushes = pushes;
  return instruction;
}

inline Instruction changed(Instruction instruction, const auto& change) {
  change(instruction);
  return instruction;
}

inline std::vector<uint8_t> code_of(const Program& program) {
  std::vector<uint8_t> code;
  for (const Instruction& instruction : program) encode(instruction, code);
  return code;
}

inline Cycles run(Card& card, const Program& program, int64_t address = lowest_address) {
  const std::vector<uint8_t> code = code_of(program);
  std::ranges::copy(code, card.memory(address, std::ssize(code)).begin());
  return card.run(address, std::ssize(program));
}

inline Cycles run(const Program& program, CardSettings settings = {}) {
  settings.memory_bytes = test_memory_bytes;
  Card card(settings, best_kernels());
  return run(card, program);
}

}  // namespace keener::vta
