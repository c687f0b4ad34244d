// Version 0.0.2 of VTA's instruction set, in its default configuration.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/vta.h"

namespace keener::vta {

using std::int64_t;
using std::uint8_t;

using Operation = kernels::VtaOperation;
using MicroOp = kernels::VtaMicroOp;
using Loop = kernels::VtaLoop;

inline constexpr int64_t lanes = kernels::vta_lanes;
inline constexpr int64_t instruction_bytes = 16;
inline constexpr int64_t address_space = int64_t{1} << 32;
/// No transfer may start below this, as in the reference simulator.
inline constexpr int64_t lowest_address = 4096;
/// What a transfer's sizes and stride can count.
inline constexpr int64_t largest_extent = 65535;

// These hold whatever the bits say, named or not.
enum class Opcode : int { load, store, gemm, finish, alu };
enum class Buffer : int { micro_ops, weights, inputs, accumulators, outputs, accumulator_bytes };

struct BufferFacts {
  std::string_view name;
  /// Of one row, in the card's memory.
  int64_t bytes;
  int64_t rows;
};

inline constexpr auto buffer_facts = std::to_array<BufferFacts>({{"UOP", 4, 8192},
                                                                 {"WGT", 256, 1024},
                                                                 {"INP", 16, 2048},
                                                                 {"ACC", 64, 2048},
                                                                 {"OUT", 16, 2048},
                                                                 {"ACC_8BIT", 16, 2048}});

constexpr const BufferFacts& facts_of(Buffer buffer) {
  return buffer_facts.at(static_cast<std::size_t>(buffer));
}

/// In the order in which tokens link them.
enum Module : int { load_module, compute_module, store_module };
inline constexpr int module_count = 3;
inline constexpr std::array<std::string_view, module_count> module_names{"load", "compute",
                                                                         "store"};

template <typename T>
using PerModule = std::array<T, module_count>;

/// One flag for the module before, and one for that after.
struct Neighbours {
  bool previous = false;
  bool next = false;
};

struct Padding {
  int before = 0;
  int after = 0;
};

/// A LOAD's or a STORE's fields. All count rows.
struct Transfer {
  Buffer buffer = Buffer::micro_ops;
  int sram_base = 0;
  std::uint32_t dram_base = 0;
  int y_size = 0;
  int x_size = 0;
  int x_stride = 0;
  Padding y_pad;
  Padding x_pad;

  [[nodiscard]] int64_t padded_width() const { return x_pad.before + x_size + x_pad.after; }
  /// In the core's buffer.
  [[nodiscard]] int64_t rows() const {
    return x_size == 0 ? 0 : padded_width() * (y_pad.before + y_size + y_pad.after);
  }
  /// Of line `y`'s first byte. The bits of the base that do not fit an address are dropped.
  [[nodiscard]] int64_t address(int64_t y) const {
    const int64_t bytes = facts_of(buffer).bytes;
    return dram_base * bytes % address_space + y * x_stride * bytes;
  }
  [[nodiscard]] int64_t line_bytes() const { return x_size * facts_of(buffer).bytes; }
};

/// A GEMM's or an ALU's fields.
struct Sweep {
  bool resets = false;
  int first_micro_op = 0;
  int end_micro_op = 0;
  Loop outer;
  Loop inner;
  Operation operation = Operation::minimum;
  bool uses_immediate = false;
  int immediate = 0;

  [[nodiscard]] int micro_op_count() const {
    return end_micro_op > first_micro_op ? end_micro_op - first_micro_op : 0;
  }
  [[nodiscard]] int64_t steps() const {
    return int64_t{micro_op_count()} * outer.count * inner.count;
  }
};

struct Instruction {
  Opcode opcode = Opcode::load;
  Neighbours pops;
  Neighbours pushes;
  /// The one that the opcode has no use for is all zeros.
  Transfer transfer;
  Sweep sweep;

  [[nodiscard]] Module module() const;
};

/// Any bits will do: nothing is checked.
Instruction decode(std::span<const uint8_t, instruction_bytes> bytes);
MicroOp decode_micro_op(const uint8_t* bytes);

/// These append to `code`, and throw if a value does not fit its field.
void encode(const Instruction& instruction, std::vector<uint8_t>& code);
void encode(const MicroOp& micro_op, std::vector<uint8_t>& code);

/// Such as "LOAD INP sram=0 dram=0x1000 size=2x14 stride=56 pop_next".
std::string instruction_text(const Instruction& instruction);
/// One numbered line for each instruction, with its module.
std::string disassemble(std::span<const uint8_t> code);

}  // namespace keener::vta
