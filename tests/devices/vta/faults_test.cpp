#include <gmock/gmock.h>

#include <random>

#include "devices/vta/programs.h"

namespace keener::vta {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string fault_of(const Program& program, const CardSettings& settings = {}) {
  try {
    run(program, settings);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::invalid_input);
    return error.what();
  }
  return "";
}

TEST(VtaFaults, NameTheInstructionAndTheCause) {
  const Instruction store = move(Buffer::outputs, 1);
  const auto looping = [](Instruction instruction, MicroOp factors) {
    instruction.sweep.outer = {3, factors};
    return instruction;
  };
  const std::vector<std::pair<Instruction, std::string>> faults{
      {{.opcode = Opcode{5}}, "no such opcode"},
      {alu(Operation{5}, 0), "no such ALU operation"},
      {changed(store, [](auto& it) { it.opcode = Opcode::load; }),
       "LOAD cannot have memory type 4"},
      {changed(store, [](auto& it) { it.transfer.buffer = Buffer{7}; }), "memory type 7"},
      {changed(store, [](auto& it) { it.transfer.x_pad.after = 1; }), "cannot pad"},
      {move(Buffer::weights, 1025), "row 1024 of WGT"},
      {move(Buffer::outputs, 2049), "row 2048 of OUT"},
      {changed(move(Buffer::inputs, 2048), [](auto& it) { it.transfer.x_pad.before = 1; }),
       "row 2048 of INP"},
      {move(Buffer::inputs, 1, lowest_address - 16), "bytes 0xff0 to 0xfff"},
      {move(Buffer::outputs, 2, test_memory_bytes - 16), "bytes 0xffff0 to 0x10000f"},
      {gemm(2049), "row 2048 of ACC"},
      {looping(gemm(1), {.source = 1024}), "row 2048 of INP"},
      {looping(gemm(1), {.weights = 512}), "row 1024 of WGT"},
      {looping(alu(Operation::add, 1), {.source = 1024}), "row 2048 of ACC"},
      {changed(gemm(1), [](auto& it) { it.sweep.end_micro_op = 8193; }), "row 8192 of UOP"},
      {alu(Operation::shift, 32), "more than 31 bits"},
      {alu(Operation::shift, -32), "more than 31 bits"},
      {with(move(Buffer::inputs, 1), previous), "no neighbour"},
      {with(store, {}, next), "no neighbour"},
      {with(gemm(1), next), "the store module never pushes"},
      {with(store, previous), "the compute module never pushes"},
  };
  for (const auto& [instruction, cause] : faults) {
    EXPECT_THAT(fault_of({gemm(1), instruction, finish_line}),
                AllOf(HasSubstr("instruction 1 ("), HasSubstr(cause)));
  }
  EXPECT_THAT(fault_of({gemm(1)}), HasSubstr("no FINISH: the program ends with instruction 0"));
  EXPECT_THAT(fault_of({finish_line, gemm(1)}), HasSubstr("has stopped at instruction 0"));
  EXPECT_THAT(fault_of({gemm(60), gemm(60), finish_line}, {.cycle_limit = 100}),
              AllOf(HasSubstr("instruction 1 ("), HasSubstr("cycle limit of 100")));
}

TEST(VtaFaults, AreNotFoundInWhatTheReferenceAllows) {
  const Instruction reset = changed(gemm(1), [](Instruction& it) {
    it.sweep.resets = true;
    it.sweep.outer = {3, {.source = 2047, .weights = 1023}};
  });
  const Instruction nothing{.transfer = {.buffer = Buffer{7}, .y_size = 9, .y_pad = {1, 1}}};
  // Its base overflows 32 bits, and comes round to the same address.
  const Instruction far =
      changed(move(Buffer::weights, 1), [](auto& it) { it.transfer.dram_base += 1 << 24; });
  EXPECT_EQ(fault_of({reset, nothing, far, gemm(0), alu(Operation::shift, -31), finish_line}), "");
}

/// Two rounds through one half of each buffer, and through memory. It needs every token.
Program relay() {
  constexpr Neighbours both{true, true};
  constexpr int64_t middle = 2 * data_address;
  return {with(move(Buffer::inputs, 1), {}, next),
          with(gemm(1), previous, both),
          with(move(Buffer::inputs, 1), next, next),
          with(move(Buffer::outputs, 1, middle), previous, previous),
          with(gemm(1), both, previous),
          with(move(Buffer::weights, 1, middle), next, next),
          with(gemm(1), previous, next),
          with(move(Buffer::outputs, 1, 2 * middle), previous, previous),
          with(finish_line, next)};
}

TEST(VtaRaces, AreFoundWhereverATokenIsTakenAway) {
  const CardSettings checking{.checks_races = true};
  EXPECT_EQ(fault_of(relay(), checking), "");
  for (const auto& [pusher, popper] : std::vector<std::pair<int, int>>{
           {0, 1}, {1, 2}, {1, 3}, {2, 4}, {3, 4}, {4, 5}, {5, 6}, {6, 7}, {7, 8}}) {
    Program program = relay();
    const bool goes_down = program[pusher].module() < program[popper].module();
    (goes_down ? program[pusher].pushes.next : program[pusher].pushes.previous) = false;
    (goes_down ? program[popper].pops.previous : program[popper].pops.next) = false;
    EXPECT_EQ(fault_of(program), "");
    EXPECT_THAT(fault_of(program, checking),
                AllOf(HasSubstr("a race"), HasSubstr(fmt::format("instruction {} (", pusher)),
                      HasSubstr(fmt::format("instruction {} (", popper))));
  }
}

TEST(VtaRaces, NeedTheSameRowsOrBytes) {
  const auto race_in = [](const Instruction& first, const Instruction& second) {
    const Instruction last_store = with(move(Buffer::outputs, 0), {}, previous);
    return fault_of({first, second, last_store, with(finish_line, next)}, {.checks_races = true});
  };
  const Instruction store = move(Buffer::outputs, 2);
  EXPECT_THAT(race_in(store, move(Buffer::inputs, 1, data_address + 16)), HasSubstr("a race"));
  EXPECT_THAT(race_in(move(Buffer::micro_ops, 1, data_address + 28), store), HasSubstr("a race"));
  EXPECT_EQ(race_in(store, move(Buffer::inputs, 1, data_address + 32)), "");

  const Instruction even_rows =
      changed(gemm(9), [](auto& it) { it.sweep.inner.factors.source = 2; });
  const auto row = [](int index) {
    return changed(move(Buffer::inputs, 1), [&](auto& it) { it.transfer.sram_base = index; });
  };
  EXPECT_THAT(race_in(even_rows, row(6)), HasSubstr("a race"));
  EXPECT_EQ(race_in(even_rows, row(7)), "");
  EXPECT_THAT(race_in(with(gemm(1), {}, previous), gemm(1)), HasSubstr("nothing pops"));
}

TEST(VtaFaults, LeaveTheCardWorkingWhateverBitsAreFlipped) {
  Card card(
      {.cores = 1, .memory_bytes = test_memory_bytes, .cycle_limit = 20'000, .checks_races = true},
      best_kernels());
  const int64_t sound = run(card, relay()).total;
  std::mt19937 random(1);
  int failures = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<uint8_t> code = code_of(relay());
    for (int flip = 0; flip < 2; ++flip) code[random() % code.size()] ^= 1U << random() % 8;
    std::ranges::copy(code, card.memory(lowest_address, std::ssize(code)).begin());
    try {
      card.run(lowest_address, std::ssize(relay()));
    } catch (const Error& error) {
      ++failures;
      EXPECT_THAT(error.what(), HasSubstr("instruction "));
    }
  }
  EXPECT_THAT(failures, AllOf(testing::Gt(50), testing::Lt(350)));
  EXPECT_EQ(run(card, relay()).total, sound);
}

}  // namespace
}  // namespace keener::vta
