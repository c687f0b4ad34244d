#include "devices/vta/card/tasks.h"

#include "base/arithmetic.h"
#include "devices/vta/card/core.h"
#include "devices/vta/card/footprint.h"

namespace keener::vta {
namespace {

Task cost_of(const Instruction& instruction) {
  Task task{.fixed_cycles = issue_cycles + instruction.sweep.steps()};
  const Transfer& transfer = instruction.transfer;
  if (transfer.rows() == 0) return task;
  // Lines that touch are one long read.
  const int64_t runs = transfer.x_stride == transfer.x_size ? 1 : transfer.y_size;
  if (transfer.y_size > 0) {
    task.bytes = runs * round_up(transfer.line_bytes() * transfer.y_size / runs, burst_bytes);
  }
  task.fixed_cycles += latency_cycles;
  task.moving_cycles = std::max(transfer.rows(), task.bytes / burst_bytes);
  return task;
}

/// Deals the compute module's instructions to its two units. Tokens are still popped and pushed in
/// the module's order.
class Scoreboard {
 public:
  explicit Scoreboard(const uint8_t* memory) : memory_(memory) {}

  /// Returns its unit, and makes `task` wait for the right tasks of the two.
  int place(const Instruction& instruction, Task& task) {
    if (instruction.module() != compute_module) {
      const Split& done = splits_[task.after[compute_module]];
      task.after[compute_module] = done[gemm_side];
      task.after[alu_unit] = done[alu_side];
      return instruction.module();
    }
    const int side = instruction.opcode == Opcode::alu ? alu_side : gemm_side;
    hazards_.begin_task(side);
    touch_rows(instruction, micro_ops_, hazards_);
    if (instruction.transfer.buffer == Buffer::micro_ops && instruction.transfer.rows() > 0) {
      load_micro_ops(instruction.transfer, memory_, micro_ops_);
    }
    task.after[compute_module] = hazards_.needed_of(gemm_side);
    task.after[alu_unit] = hazards_.needed_of(alu_side);
    ++splits_.emplace_back(Split(splits_.back()))[side];
    return side == alu_side ? alu_unit : compute_module;
  }

 private:
  static constexpr int gemm_side = 0;
  static constexpr int alu_side = 1;
  using Split = std::array<int, 2>;

  const uint8_t* memory_;
  Hazards hazards_{core_rows};
  std::vector<MicroOp> micro_ops_{static_cast<std::size_t>(facts_of(Buffer::micro_ops).rows)};
  /// For each count of the module's instructions: how many went to each side.
  std::vector<Split> splits_{Split{}};
};

}  // namespace

Tasks tasks_of(const Stream& stream, Units units, const uint8_t* memory, int64_t cycle_limit) {
  Tasks tasks;
  std::optional<Scoreboard> scoreboard;
  if (units == Units::parallel) scoreboard.emplace(memory);
  PerUnit<int64_t> cycles{};
  for (const Turn& turn : stream.turns()) {
    const Instruction& instruction = stream[turn];
    Task task = cost_of(instruction);
    const bool is_alu = instruction.opcode == Opcode::alu;
    int64_t& total = cycles[is_alu && scoreboard ? alu_unit : turn.module];
    total += task.fixed_cycles + task.moving_cycles;
    if (total > cycle_limit) {
      fail(ErrorKind::invalid_input, "{}: it takes the program past the cycle limit of {}",
           stream.describe(turn.index), cycle_limit);
    }
    std::ranges::copy(turn.after, task.after.begin());
    const int unit = scoreboard ? scoreboard->place(instruction, task) : turn.module;
    tasks.of_unit[unit].push_back(task);
    (is_alu ? tasks.alu_steps : tasks.gemm_steps) += instruction.sweep.steps();
  }
  return tasks;
}

}  // namespace keener::vta
