#include "devices/vta/card/stream.h"

#include <algorithm>
#include <deque>

namespace keener::vta {
namespace {

constexpr ErrorKind bad_program = ErrorKind::invalid_input;

void check_transfer(const Instruction& instruction, int64_t memory_bytes) {
  const Transfer& transfer = instruction.transfer;
  if (transfer.x_size == 0) return;
  const bool stores = instruction.opcode == Opcode::store;
  if (transfer.buffer > Buffer::accumulator_bytes ||
      stores != (transfer.buffer == Buffer::outputs)) {
    fail(bad_program, "a {} cannot have memory type {}", stores ? "STORE" : "LOAD",
         static_cast<int>(transfer.buffer));
  }
  if (stores &&
      transfer.y_pad.before + transfer.y_pad.after + transfer.padded_width() != transfer.x_size) {
    fail(bad_program, "a STORE cannot pad");
  }
  require_row(transfer.buffer, transfer.sram_base + transfer.rows() - 1);
  if (transfer.y_size == 0) return;
  const int64_t end = transfer.address(transfer.y_size - 1) + transfer.line_bytes();
  if (transfer.address(0) < lowest_address || end > memory_bytes) {
    fail(bad_program, "it reaches bytes {:#x} to {:#x}, but transfers may use {:#x} to {:#x}",
         transfer.address(0), end - 1, lowest_address, memory_bytes - 1);
  }
}

void check_fields(const Instruction& instruction, int64_t memory_bytes) {
  if (instruction.opcode > Opcode::alu) fail(bad_program, "there is no such opcode");
  const Module module = instruction.module();
  for (const Neighbours& flags : {instruction.pops, instruction.pushes}) {
    if ((module == load_module && flags.previous) || (module == store_module && flags.next)) {
      fail(bad_program, "the {} module has no neighbour on that side", module_names.at(module));
    }
  }
  check_transfer(instruction, memory_bytes);
  const Sweep& sweep = instruction.sweep;
  if (sweep.operation > Operation::multiply) fail(bad_program, "there is no such ALU operation");
  if (sweep.steps() > 0) require_row(Buffer::micro_ops, sweep.end_micro_op - 1);
}

/// The four queues between the modules.
class TokenQueues {
 public:
  struct Token {
    int pusher;
    /// What was done when it was pushed.
    Progress done;
  };

  /// A module whose token the instruction lacks, or its own if it lacks none.
  [[nodiscard]] int awaited_by(const Instruction& instruction) const {
    const int own = instruction.module();
    if (instruction.pops.previous && queues_[own - 1][own].empty()) return own - 1;
    return instruction.pops.next && queues_[own + 1][own].empty() ? own + 1 : own;
  }

  void pop(const Instruction& instruction, Progress& known) {
    const int own = instruction.module();
    for_each_neighbour(instruction.pops, own, [&](int other) {
      std::deque<Token>& queue = queues_[other][own];
      std::ranges::transform(known, queue.front().done, known.begin(), std::ranges::max);
      queue.pop_front();
    });
  }

  void push(const Instruction& instruction, const Token& token) {
    const int own = instruction.module();
    for_each_neighbour(instruction.pushes, own,
                       [&](int other) { queues_[own][other].push_back(token); });
  }

  /// Negative if all are empty.
  [[nodiscard]] int any_pusher() const {
    for (const auto& queues : queues_) {
      for (const std::deque<Token>& queue : queues) {
        if (!queue.empty()) return queue.front().pusher;
      }
    }
    return -1;
  }

 private:
  static void for_each_neighbour(Neighbours flags, int module, const auto& visit) {
    if (flags.previous) visit(module - 1);
    if (flags.next) visit(module + 1);
  }

  /// From one module, to another.
  PerModule<PerModule<std::deque<Token>>> queues_;
};

}  // namespace

void require_row(Buffer buffer, int64_t row) {
  const BufferFacts& facts = facts_of(buffer);
  if (row < facts.rows) return;
  fail(bad_program, "it reaches row {} of {}, which has {}", row, facts.name, facts.rows);
}

Stream::Stream(std::span<const uint8_t> code, int64_t memory_bytes) {
  instructions_.reserve(code.size() / instruction_bytes);
  for (; !code.empty(); code = code.subspan(instruction_bytes)) {
    instructions_.push_back(decode(code.first<instruction_bytes>()));
    with_context([&] { return describe(static_cast<int>(instructions_.size()) - 1); },
                 [&] { admit(instructions_.back(), memory_bytes); });
  }
  if (finish_ < 0) {
    fail(bad_program, "there is no FINISH: the program ends with {}",
         describe(static_cast<int>(instructions_.size()) - 1));
  }
  order();
}

void Stream::admit(const Instruction& instruction, int64_t memory_bytes) {
  check_fields(instruction, memory_bytes);
  const int index = static_cast<int>(instructions_.size()) - 1;
  if (finish_ >= 0 && instruction.module() == compute_module) {
    fail(bad_program, "the compute module has stopped at {}", describe(finish_));
  }
  if (instruction.opcode == Opcode::finish) finish_ = index;
  shares_.at(instruction.module()).push_back(index);
}

void Stream::order() {
  TokenQueues queues;
  PerModule<Progress> known{};
  turns_.reserve(instructions_.size());
  while (turns_.size() < instructions_.size()) {
    int ready = INT32_MAX;
    int blocked = INT32_MAX;
    for (int module = 0; module < module_count; ++module) {
      if (known[module][module] == std::ssize(shares_[module])) continue;
      const int head = shares_[module][known[module][module]];
      int& first = queues.awaited_by(instructions_[head]) == module ? ready : blocked;
      first = std::min(first, head);
    }
    if (ready == INT32_MAX) {
      fail(bad_program, "deadlock: {} waits for a token that the {} module never pushes",
           describe(blocked), module_names.at(queues.awaited_by(instructions_[blocked])));
    }
    const Instruction& instruction = instructions_[ready];
    const Module module = instruction.module();
    queues.pop(instruction, known[module]);
    turns_.push_back({ready, module, known[module]});
    ++known[module][module];
    queues.push(instruction, {ready, known[module]});
  }
  pusher_of_spare_token_ = queues.any_pusher();
}

std::string Stream::describe(int index) const {
  return fmt::format("instruction {} ({})", index, instruction_text(instructions_.at(index)));
}

void Stream::require_clean_end() const {
  const Progress& done = std::ranges::find(turns_, finish_, &Turn::index)->after;
  for (const int index : std::span(shares_[store_module]).subspan(done[store_module])) {
    if (instructions_[index].transfer.rows() == 0) continue;
    fail(bad_program, "a race: no token makes {} wait for {}", describe(finish_), describe(index));
  }
  if (pusher_of_spare_token_ >= 0) {
    fail(bad_program, "a race: {} pushes a token that nothing pops, and the next program would",
         describe(pusher_of_spare_token_));
  }
}

}  // namespace keener::vta
