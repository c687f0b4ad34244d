#include <fmt/core.h>

#include "devices/vta/isa.h"

namespace keener::vta {
namespace {

constexpr std::array opcode_names{"LOAD", "STORE", "GEMM", "FINISH", "ALU"};
constexpr std::array operation_names{"MIN", "MAX", "ADD", "SHR", "MUL"};

std::string name_among(const auto& names, auto value, std::string_view field) {
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names[index] : fmt::format("{}={}", field, index);
}

std::string transfer_text(const Transfer& transfer) {
  const auto type = static_cast<std::size_t>(transfer.buffer);
  if (type >= buffer_facts.size()) return fmt::format(" memory_type={}", type);
  std::string text = fmt::format(" {}", facts_of(transfer.buffer).name);
  if (transfer.x_size == 0) return text + " nothing";
  text += fmt::format(" sram={} dram={:#x} size={}x{} stride={}", transfer.sram_base,
                      transfer.address(0), transfer.y_size, transfer.x_size, transfer.x_stride);
  if (transfer.rows() == int64_t{transfer.y_size} * transfer.x_size) return text;
  return text + fmt::format(" y_pad={},{} x_pad={},{}", transfer.y_pad.before, transfer.y_pad.after,
                            transfer.x_pad.before, transfer.x_pad.after);
}

std::string loops_text(const Sweep& sweep) {
  return fmt::format(" uops={}:{} loops={}x{} dst={},{} src={},{}", sweep.first_micro_op,
                     sweep.end_micro_op, sweep.outer.count, sweep.inner.count,
                     sweep.outer.factors.target, sweep.inner.factors.target,
                     sweep.outer.factors.source, sweep.inner.factors.source);
}

std::string fields_text(const Instruction& instruction) {
  const Sweep& sweep = instruction.sweep;
  switch (instruction.opcode) {
    case Opcode::load:
    case Opcode::store: return transfer_text(instruction.transfer);
    case Opcode::gemm:
      return fmt::format("{}{} wgt={},{}", sweep.resets ? " reset" : "", loops_text(sweep),
                         sweep.outer.factors.weights, sweep.inner.factors.weights);
    case Opcode::alu:
      return fmt::format(" {}{}{}", name_among(operation_names, sweep.operation, "alu_opcode"),
                         sweep.uses_immediate ? fmt::format(" imm={}", sweep.immediate) : "",
                         loops_text(sweep));
    default: return "";
  }
}

}  // namespace

std::string instruction_text(const Instruction& instruction) {
  return fmt::format("{}{}{}{}{}{}", name_among(opcode_names, instruction.opcode, "opcode"),
                     fields_text(instruction), instruction.pops.previous ? " pop_prev" : "",
                     instruction.pops.next ? " pop_next" : "",
                     instruction.pushes.previous ? " push_prev" : "",
                     instruction.pushes.next ? " push_next" : "");
}

std::string disassemble(std::span<const uint8_t> code) {
  std::string listing;
  for (int64_t index = 0; index < std::ssize(code) / instruction_bytes; ++index) {
    const Instruction instruction =
        decode(code.subspan(index * instruction_bytes).first<instruction_bytes>());
    listing += fmt::format("{:6}  {:7}  {}\n", index, module_names.at(instruction.module()),
                           instruction_text(instruction));
  }
  return listing;
}

}  // namespace keener::vta
