#include "devices/vta/compiler/assembler.h"

namespace keener::vta {
namespace {

/// Stands for all the memory that earlier routines have stored to. Only the compute module loads
/// real micro-ops, so nothing else needs that buffer's place among the hazards.
constexpr Buffer earlier_results = Buffer::micro_ops;

constexpr int64_t hazard_of(Buffer buffer, int64_t row) {
  return 2 * static_cast<int64_t>(std::min(buffer, Buffer::accumulators)) + row / half_of(buffer);
}

/// A LOAD of no micro-ops, which does nothing in the compute module but pop and push.
constexpr Routine::Line pause_line{};

}  // namespace

Assembler::Assembler() : hazards_(hazard_of(Buffer::accumulators, 0) + 2) {
  add(pause_line, {{earlier_results, 0, Access::write}});
}

/// Each line waits for the latest that it depends on in a neighbouring module, unless an earlier
/// one has. So each queue's tokens are popped in the order in which they are pushed.
void Assembler::add(Routine::Line line, std::initializer_list<Use> uses) {
  const int module = line.instruction.module();
  hazards_.begin_task(module);
  for (const auto& [buffer, row, access] : uses) hazards_.touch(hazard_of(buffer, row), access);
  for (int other = 0; other < module_count; ++other) {
    const int needed = hazards_.needed_of(other);
    if (needed <= awaited_[module][other]) continue;
    awaited_[module][other] = needed;
    Neighbours& pushes = routine_.lines[lines_of_[other][needed - 1]].instruction.pushes;
    Neighbours& pops = line.instruction.pops;
    (other < module ? pushes.next : pushes.previous) = true;
    (other < module ? pops.previous : pops.next) = true;
  }
  lines_of_[module].push_back(routine_.lines.size());
  routine_.work += line.instruction.sweep.steps() + line.instruction.transfer.rows();
  routine_.lines.push_back(line);
}

void Assembler::transfer_lines(Buffer buffer, int64_t row, Base base, int64_t start,
                               Patch::Axis lines, int64_t width) {
  const int64_t together = lines.stride > largest_extent ? 1 : lines.count;
  for (int64_t line = 0; line < lines.count; line += together) {
    const bool stores = buffer == Buffer::outputs;
    const Instruction instruction{
        .opcode = stores ? Opcode::store : Opcode::load,
        .transfer = {buffer, static_cast<int>(row + line * width),
                     static_cast<std::uint32_t>(start + line * lines.stride),
                     static_cast<int>(together), static_cast<int>(width),
                     static_cast<int>(together > 1 ? lines.stride : width)}};
    if (stores) {
      add({instruction, base}, {{buffer, row, Access::read}});
    } else {
      add({instruction, base}, {{buffer, row, Access::write}, {earlier_results, 0, Access::read}});
    }
  }
}

void Assembler::transfer(Buffer buffer, int64_t row, const Patch& patch) {
  const auto [base, start, lines, pixels, blocks] = patch;
  if (lines.count * pixels.count * blocks == 0) return;
  if (pixels.count == 1 || pixels.stride == blocks) {
    return transfer_lines(buffer, row, base, start, lines, pixels.count * blocks);
  }
  const int64_t together = lines.stride == pixels.count * pixels.stride ? lines.count : 1;
  for (int64_t line = 0; line < lines.count; line += together) {
    transfer_lines(buffer, row + line * pixels.count * blocks, base, start + line * lines.stride,
                   {together * pixels.count, pixels.stride}, blocks);
  }
}

/// The buffer is a ring. A list stays there until as many rows again have been loaded.
int Assembler::load_micro_ops(const std::vector<MicroOp>& micro_ops) {
  constexpr BufferFacts buffer = facts_of(Buffer::micro_ops);
  std::vector<uint8_t> code;
  for (const MicroOp& micro_op : micro_ops) encode(micro_op, code);
  const auto [entry, is_new] =
      stored_.try_emplace(code, Stored{std::ssize(micro_op_code_) / buffer.bytes});
  if (is_new) micro_op_code_.insert(micro_op_code_.end(), code.begin(), code.end());

  auto& [in_memory, loaded_at] = entry->second;
  if (is_new || micro_ops_loaded_ - loaded_at > buffer.rows) {
    const int count = static_cast<int>(micro_ops.size());
    const bool would_wrap = micro_ops_loaded_ % buffer.rows + count > buffer.rows;
    loaded_at = would_wrap ? round_up(micro_ops_loaded_, buffer.rows) : micro_ops_loaded_;
    micro_ops_loaded_ = loaded_at + count;
    const Transfer transfer{Buffer::micro_ops,
                            static_cast<int>(loaded_at % buffer.rows),
                            static_cast<std::uint32_t>(in_memory),
                            1,
                            count,
                            count};
    add({{.transfer = transfer}, micro_ops_base}, {});
  }
  return static_cast<int>(loaded_at % buffer.rows);
}

void Assembler::sweep(Opcode opcode, Sweep sweep, const std::vector<MicroOp>& micro_ops) {
  sweep.first_micro_op = load_micro_ops(micro_ops);
  sweep.end_micro_op = sweep.first_micro_op + static_cast<int>(micro_ops.size());
  for (Loop* loop : {&sweep.outer, &sweep.inner}) {
    // They mean nothing then, and might not fit their fields.
    if (loop->count == 1) loop->factors = {};
  }
  const Routine::Line line{{.opcode = opcode, .sweep = sweep}};
  const MicroOp& first = micro_ops.front();
  const Use target{Buffer::accumulators, first.target, Access::write};
  if (opcode == Opcode::alu) return add(line, {target});
  add(line, {target,
             {Buffer::inputs, first.source, Access::read},
             {Buffer::weights, first.weights, Access::read}});
}

Routine Assembler::finish(Workspace& workspace, std::shared_ptr<Region> constants) && {
  static std::atomic<int64_t> latest_id = 0;
  add(pause_line, {{Buffer::accumulators, 0, Access::write},
                   {Buffer::accumulators, half_of(Buffer::accumulators), Access::write}});
  routine_.id = ++latest_id;
  routine_.constants = std::move(constants);
  routine_.micro_ops = workspace.share(std::move(micro_op_code_));
  return std::move(routine_);
}

}  // namespace keener::vta
