#include "devices/vta/card/footprint.h"

#include <bitset>

namespace keener::vta {
namespace {

/// The buffers lie one after the other. OUT and ACC_8BIT are ACC under other names.
constexpr int64_t first_row_of(Buffer buffer) {
  int64_t row = 0;
  for (int earlier = 0; earlier < static_cast<int>(std::min(buffer, Buffer::accumulators));
       ++earlier) {
    row += buffer_facts.at(earlier).rows;
  }
  return row;
}

void touch_run(Buffer buffer, int64_t first, int64_t count, Access access, Hazards& hazards) {
  const int64_t start = first_row_of(buffer) + first;
  for (int64_t row = start; row < start + count; ++row) hazards.touch(row, access);
}

struct Role {
  int MicroOp::* index;
  Buffer buffer;
  Access access;
};

void touch_role(const Sweep& sweep, std::span<const MicroOp> micro_ops, const Role& role,
                Hazards& hazards) {
  const int64_t rows = facts_of(role.buffer).rows;
  const int64_t start = first_row_of(role.buffer);
  const int64_t outer = sweep.outer.factors.*role.index;
  const int64_t inner = sweep.inner.factors.*role.index;
  // Many micro-ops share a row, and many loops stand still.
  std::bitset<facts_of(Buffer::accumulators).rows> seen;
  for (const MicroOp& micro_op : micro_ops) {
    const int first = micro_op.*role.index;
    if (seen[first]) continue;
    seen[first] = true;
    for (int64_t o = 0; o < (outer == 0 ? 1 : sweep.outer.count); ++o) {
      for (int64_t i = 0; i < (inner == 0 ? 1 : sweep.inner.count); ++i) {
        hazards.touch(start + ((first + o * outer + i * inner) & (rows - 1)), role.access);
      }
    }
  }
}

}  // namespace

void touch_rows(const Instruction& instruction, std::span<const MicroOp> micro_ops,
                Hazards& hazards) {
  const Transfer& transfer = instruction.transfer;
  touch_run(transfer.buffer, transfer.sram_base, transfer.rows(),
            instruction.opcode == Opcode::load ? Access::write : Access::read, hazards);

  const Sweep& sweep = instruction.sweep;
  if (sweep.steps() == 0) return;
  touch_run(Buffer::micro_ops, sweep.first_micro_op, sweep.micro_op_count(), Access::read, hazards);
  const auto touch = [&](const Role& role) {
    touch_role(sweep, micro_ops.subspan(sweep.first_micro_op, sweep.micro_op_count()), role,
               hazards);
  };
  touch({&MicroOp::target, Buffer::accumulators, Access::write});
  if (instruction.opcode == Opcode::alu) {
    if (!sweep.uses_immediate) touch({&MicroOp::source, Buffer::accumulators, Access::read});
  } else if (!sweep.resets) {
    touch({&MicroOp::source, Buffer::inputs, Access::read});
    touch({&MicroOp::weights, Buffer::weights, Access::read});
  }
}

}  // namespace keener::vta
