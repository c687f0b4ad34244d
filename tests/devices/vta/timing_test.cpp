#include <gmock/gmock.h>

#include <future>

#include "devices/vta/programs.h"

namespace keener::vta {
namespace {

using testing::FieldsAre;

constexpr int64_t transfer_start = issue_cycles + latency_cycles;

TEST(VtaTiming, SplitsEachModulesCyclesAsTheTokensOrderThem) {
  const Cycles cycles =
      run({with(move(Buffer::weights, 100), {}, next), with(gemm(1000), previous, next),
           with(move(Buffer::outputs, 50), previous, previous), with(finish_line, next)});
  const int64_t load = transfer_start + 400;
  const int64_t product = issue_cycles + 1000;
  const int64_t store = transfer_start + 50;
  EXPECT_EQ(cycles.total, load + product + store + issue_cycles);
  EXPECT_EQ(cycles.gemm_steps, 1000);
  EXPECT_THAT(cycles.units[load_module], FieldsAre(load, 0, cycles.total - load));
  EXPECT_THAT(cycles.units[compute_module], FieldsAre(product + issue_cycles, load + store, 0));
  EXPECT_THAT(cycles.units[store_module], FieldsAre(store, load + product, issue_cycles));
}

TEST(VtaTiming, ModulesOverlapWhereNoTokenLinksThem) {
  EXPECT_EQ(run({move(Buffer::weights, 100), gemm(1000), finish_line}).total,
            1000 + 2 * issue_cycles);
}

TEST(VtaTiming, ANarrowMemoryStallsATransfer) {
  const Speeds eight_bytes{.megahertz = 1000, .gigabytes_per_second = 8};
  const Cycles cycles = run({move(Buffer::weights, 100), finish_line}, {.speeds = eight_bytes});
  EXPECT_THAT(cycles.units[load_module], FieldsAre(transfer_start + 400, 3200 - 400, 0));
}

TEST(VtaTiming, CoresShareTheBandwidth) {
  const Stream stream(code_of({move(Buffer::weights, 1000), finish_line}), test_memory_bytes);
  const auto tasks = std::make_shared<Tasks>(tasks_of(stream, Units::serial, nullptr, INT64_MAX));
  for (const auto& [cores, moving] : {std::pair(1, 4000), {2, 4000}, {3, 6000}, {8, 16000}}) {
    Timeline timeline(2 * burst_bytes);
    for (int core = 0; core < cores; ++core) timeline.start(core, tasks);
    for (int core = 0; core < cores; ++core) {
      EXPECT_EQ(timeline.run_to_next_end().total, transfer_start + moving);
    }
  }
}

TEST(VtaTiming, ParallelUnitsWaitOnlyForTheRowsThatTheyShare) {
  const auto cycles_with_alu_from = [](int row, Units units) {
    Card card({.speeds = {.units = units}, .memory_bytes = test_memory_bytes}, best_kernels());
    std::vector<uint8_t> micro_ops;
    for (const int first : {0, row}) encode(MicroOp{first, first}, micro_ops);
    std::ranges::copy(micro_ops, card.memory(data_address, std::ssize(micro_ops)).begin());
    Instruction addition = alu(Operation::add, 1, 600);
    addition.sweep.first_micro_op = 1;
    addition.sweep.end_micro_op = 2;
    // The store must wait for both, though the ALU ends first.
    return run(card, {move(Buffer::micro_ops, 2), gemm(1000), with(addition, {}, next),
                      with(move(Buffer::outputs, 0), previous), finish_line})
        .total;
  };
  const int64_t overlapped = transfer_start + 2 + 1000 + 2 * issue_cycles;
  EXPECT_EQ(cycles_with_alu_from(1000, Units::parallel), overlapped);
  EXPECT_EQ(cycles_with_alu_from(999, Units::parallel), overlapped + 600 + issue_cycles);
  EXPECT_EQ(cycles_with_alu_from(1000, Units::serial), overlapped + 600 + issue_cycles);
}

TEST(VtaTiming, MoreCallersThanCoresAllGetOne) {
  Card card({.cores = 2, .memory_bytes = test_memory_bytes}, best_kernels());
  std::vector<std::future<Cycles>> calls;
  calls.reserve(12);
  for (int caller = 1; caller <= 12; ++caller) {
    calls.push_back(std::async(std::launch::async, [&card, caller] {
      return run(card, {gemm(100 * caller), finish_line}, caller * lowest_address);
    }));
  }
  for (int caller = 1; caller <= 12; ++caller) {
    const Cycles cycles = calls[caller - 1].get();
    EXPECT_EQ(cycles.total, 100 * caller + 2 * issue_cycles);
    EXPECT_LT(cycles.core, 2);
  }
}

}  // namespace
}  // namespace keener::vta
