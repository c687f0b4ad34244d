#include "devices/vta/compiler/assembler.h"

#include <gtest/gtest.h>

#include <random>

#include "devices/vta/card/core.h"
#include "devices/vta/programs.h"

namespace keener::vta {
namespace {

Routine routine_of(Assembler& assembler) {
  const auto workspace = std::make_shared<Workspace>(
      open_local_link({.memory_bytes = test_memory_bytes}, best_kernels()));
  return std::move(assembler).finish(*workspace, nullptr);
}

TEST(VtaAssembler, LoadsMicroOpsAgainOnlyOnceOthersHaveTakenTheirRows) {
  std::mt19937 random(1);
  Assembler assembler;
  std::vector<int> lists;
  for (int sweep = 0; sweep < 200; ++sweep) {
    const int list = lists.emplace_back(1 + random() % 30);
    assembler.sweep(Opcode::alu, {.outer = {1}, .inner = {1}},
                    std::vector(31 * list, MicroOp{list}));
  }
  const Routine routine = routine_of(assembler);

  std::vector<MicroOp> buffer(facts_of(Buffer::micro_ops).rows);
  auto list = lists.begin();
  int loads = 0;
  for (const auto& [instruction, base] : routine.lines) {
    if (instruction.transfer.rows() > 0) {
      load_micro_ops(instruction.transfer, routine.micro_ops->contents.data(), buffer);
      ++loads;
    } else if (instruction.opcode == Opcode::alu) {
      const Sweep& sweep = instruction.sweep;
      const auto own = std::span(buffer).subspan(sweep.first_micro_op, sweep.micro_op_count());
      EXPECT_EQ(std::ranges::count(own, *list, &MicroOp::target), 31 * *list);
      ++list;
    }
  }
  EXPECT_EQ(list, lists.end());
  EXPECT_GT(loads, 30);
  EXPECT_LT(loads, 130);
}

TEST(VtaAssembler, SplitsATransferWhoseStrideNoFieldHolds) {
  Assembler assembler;
  assembler.transfer(Buffer::inputs, 5, {.lines = {2, 70'000}, .blocks = 3});
  const Routine routine = routine_of(assembler);
  EXPECT_EQ(instruction_text(routine.lines.at(2).instruction),
            "LOAD INP sram=8 dram=0x111700 size=1x3 stride=3");
}

}  // namespace
}  // namespace keener::vta
