#include <bit>
#include <cstring>

#include "base/error.h"
#include "devices/vta/isa.h"

namespace keener::vta {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Shows `field` each field that the opcode has, with its offset and width in bits. So the two
/// directions cannot disagree. `opcode` is set before it is looked at.
template <typename Field>
void for_each_field(Instruction& instruction, const Field& field) {
  field(instruction.opcode, 0, 3);
  field(instruction.pops.previous, 3, 1);
  field(instruction.pops.next, 4, 1);
  field(instruction.pushes.previous, 5, 1);
  field(instruction.pushes.next, 6, 1);
  if (instruction.opcode == Opcode::load || instruction.opcode == Opcode::store) {
    Transfer& transfer = instruction.transfer;
    field(transfer.buffer, 7, 3);
    field(transfer.sram_base, 10, 16);
    field(transfer.dram_base, 26, 32);
    field(transfer.y_size, 64, 16);
    field(transfer.x_size, 80, 16);
    field(transfer.x_stride, 96, 16);
    field(transfer.y_pad.before, 112, 4);
    field(transfer.y_pad.after, 116, 4);
    field(transfer.x_pad.before, 120, 4);
    field(transfer.x_pad.after, 124, 4);
  }
  if (instruction.opcode != Opcode::gemm && instruction.opcode != Opcode::alu) return;
  Sweep& sweep = instruction.sweep;
  field(sweep.resets, 7, 1);
  field(sweep.first_micro_op, 8, 13);
  field(sweep.end_micro_op, 21, 14);
  field(sweep.outer.count, 35, 14);
  field(sweep.inner.count, 49, 14);
  field(sweep.outer.factors.target, 64, 11);
  field(sweep.inner.factors.target, 75, 11);
  field(sweep.outer.factors.source, 86, 11);
  field(sweep.inner.factors.source, 97, 11);
  if (instruction.opcode == Opcode::gemm) {
    field(sweep.outer.factors.weights, 108, 10);
    field(sweep.inner.factors.weights, 118, 10);
  } else {
    field(sweep.operation, 108, 3);
    field(sweep.uses_immediate, 111, 1);
    field(sweep.immediate, 112, 16);
  }
}

template <typename Field>
void for_each_field(MicroOp& micro_op, const Field& field) {
  field(micro_op.target, 0, 11);
  field(micro_op.source, 11, 11);
  field(micro_op.weights, 22, 10);
}

/// No field crosses from one to the other.
using Words = std::array<std::uint64_t, 2>;

template <typename Whole>
Whole from_bits(const uint8_t* bytes, std::size_t count) {
  Words words{};
  std::memcpy(words.data(), bytes, count);
  Whole whole;
  for_each_field(whole, [&]<typename Value>(Value& value, int offset, int width) {
    value = static_cast<Value>(words[offset / 64] >> offset % 64 & ((1ULL << width) - 1));
  });
  return whole;
}

template <typename Whole>
void append_bits(Whole whole, std::size_t count, std::vector<uint8_t>& code) {
  Words words{};
  for_each_field(whole, [&](auto value, int offset, int width) {
    const auto bits = static_cast<std::uint64_t>(value);
    if (bits >> width != 0) {
      fail(ErrorKind::unsupported, "{} does not fit the {} bits at {} of a VTA instruction",
           static_cast<int64_t>(bits), width, offset);
    }
    words[offset / 64] |= bits << offset % 64;
  });
  const auto* const bytes = reinterpret_cast<const uint8_t*>(words.data());
  code.insert(code.end(), bytes, bytes + count);
}

}  // namespace

Module Instruction::module() const {
  if (opcode == Opcode::store) return store_module;
  const bool feeds_gemm = transfer.buffer == Buffer::inputs || transfer.buffer == Buffer::weights;
  return opcode == Opcode::load && feeds_gemm ? load_module : compute_module;
}

Instruction decode(std::span<const uint8_t, instruction_bytes> bytes) {
  auto instruction = from_bits<Instruction>(bytes.data(), bytes.size());
  instruction.sweep.immediate = static_cast<std::int16_t>(instruction.sweep.immediate);
  return instruction;
}

MicroOp decode_micro_op(const uint8_t* bytes) {
  return from_bits<MicroOp>(bytes, facts_of(Buffer::micro_ops).bytes);
}

void encode(const Instruction& instruction, std::vector<uint8_t>& code) {
  Instruction unsigned_form = instruction;
  int& immediate = unsigned_form.sweep.immediate;
  if (immediate != static_cast<std::int16_t>(immediate)) {
    fail(ErrorKind::unsupported, "{} does not fit a VTA instruction's immediate", immediate);
  }
  immediate = static_cast<std::uint16_t>(immediate);
  append_bits(unsigned_form, instruction_bytes, code);
}

void encode(const MicroOp& micro_op, std::vector<uint8_t>& code) {
  append_bits(micro_op, facts_of(Buffer::micro_ops).bytes, code);
}

}  // namespace keener::vta
