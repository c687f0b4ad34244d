// Every schedule of every case, on every instruction set, against the operator's reference.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/arithmetic.h"
#include "base/denormals.h"
#include "devices/cpu/cpu_device.h"
#include "devices/operands.h"
#include "devices/problem.h"
#include "support/plain_dots.h"

namespace keener::test {
namespace {

constexpr std::array team_sizes{1, 2, 5};

/// The device's own, and then each of its register tiles with blocks so small that even these
/// workloads have many.
std::vector<Schedule> schedules_to_try(const Device& device, const Workload& workload,
                                       Random& random) {
  std::vector<Schedule> schedules = device.neighbours(workload, device.best_guess(workload));
  if (!schedules.empty()) {
    // A second step reaches the other algorithms' tiles.
    const Schedule next =
        schedules[random.between(0, std::min<int64_t>(std::ssize(schedules), 3) - 1)];
    if (next.algorithm != device.best_guess(workload).algorithm) {
      std::ranges::copy(device.neighbours(workload, next), std::back_inserter(schedules));
    }
  }
  schedules.insert(schedules.begin(), device.best_guess(workload));
  std::set<std::tuple<Algorithm, int64_t, int64_t>> tiles;
  for (std::size_t i = 0, count = schedules.size(); i < count; ++i) {
    const Schedule base = schedules[i];
    if (!tiles.emplace(base.algorithm, base.tile_rows, base.tile_columns).second) continue;
    for (const int64_t most : {1, 9}) {
      if (most == 1 && i > 0) continue;
      Schedule& tiny = schedules.emplace_back(base);
      for (int64_t* block : {&tiny.block_rows, &tiny.block_columns, &tiny.block_depth}) {
        if (*block != 0) *block = random.between(1, most);
      }
    }
  }
  return schedules;
}

/// A problem's operands in the host's memory, beside each of the two guard pages.
class Trial {
 public:
  Trial(const Problem& problem, const Terms& terms, Random& random)
      : problem_(problem), fitted_(fitted_to(terms, problem, random)) {
    for (std::size_t i = 0; i < fitted_.values.size(); ++i) {
      const Operand& operand = fitted_.workload.inputs[i];
      const Tensor& value = fitted_.values[i];
      for (Side& side : sides_) {
        side.inputs.push_back(nullptr);
        if (!operand || terms.packed.contains(i)) continue;
        const Placed& placed = inputs_.emplace_back(operand.type, operand.layout, side.edge);
        placed.write(value);
        side.inputs.back() = placed.first();
      }
    }
    for (Side& side : sides_) {
      side.output.emplace(problem.expected.type(), fitted_.workload.outputs[0].layout, side.edge);
    }
  }

  /// Schedules take turns with the teams and the edges; the best guess meets every team.
  void check(Device& device, ThreadPool& pool, Random& random) {
    SCOPED_TRACE(workload_key(fitted_.workload));
    const std::vector<Schedule> schedules = schedules_to_try(device, fitted_.workload, random);
    int64_t turn = random.between(0, 5);
    for (const Schedule& schedule : schedules) {
      ASSERT_TRUE(device.accepts(fitted_.workload, schedule)) << encode_schedule(schedule);
      const std::unique_ptr<Step> step =
          device.build(fitted_.workload, schedule, fitted_.constants);
      for (std::size_t runs = &schedule == schedules.data() ? team_sizes.size() : 1; runs > 0;
           --runs, ++turn) {
        const Side& side = sides_[turn % sides_.size()];
        Team team(team_sizes[turn % team_sizes.size()]);
        run(*step, side, team, pool);
        ASSERT_TRUE(is_right(*side.output, schedule.algorithm))
            << schedule_text(schedule) << ", team of " << team.capacity();
      }
    }
    for (std::size_t i = 0; i < fitted_.constants.size(); ++i) {
      if (fitted_.constants[i]) {
        EXPECT_TRUE(same_bits(fitted_.constants[i]->load(), problem_.values[i]))
            << "constant " << i;
      }
    }
  }

  [[nodiscard]] bool met(Algorithm algorithm) const { return first_results_.contains(algorithm); }

 private:
  struct Side {
    Edge edge;
    std::vector<void*> inputs;
    std::optional<Placed> output;
  };

  static void run(const Step& step, const Side& side, Team& team, ThreadPool& pool) {
    const std::size_t used = step.scratch_bytes();
    const std::size_t stride = round_up(used, cache_line);
    const GuardedBytes scratch(stride * team.capacity(), side.edge);
    side.output->memory().clear();
    void* const output = side.output->first();
    {
      const Team::Lease lease(team, pool);
      EXPECT_EQ(team.size(), team.capacity());
      const FlushDenormals flush;
      step.run({side.inputs, {&output, 1}, team, scratch.data(), stride});
    }
    for (int member = 0; member < team.capacity(); ++member) {
      const std::byte* own = scratch.data() + member * stride;
      EXPECT_EQ(std::count(own + used, own + stride, GuardedBytes::unset), stride - used)
          << "written past scratch_bytes";
    }
  }

  /// An algorithm's first result must match the reference, and the others that, gaps and all.
  testing::AssertionResult is_right(const Placed& output, Algorithm algorithm) {
    const GuardedBytes& memory = output.memory();
    const std::string_view bytes(reinterpret_cast<const char*>(memory.data()), memory.size());
    const auto [first, is_new] = first_results_.try_emplace(algorithm, bytes);
    if (!is_new && first->second == bytes) return testing::AssertionSuccess();
    if (!output.has_untouched_gaps()) return testing::AssertionFailure() << "a gap was written";
    testing::AssertionResult close = is_close(output.read(), problem_.expected, problem_.tolerance);
    if (!close || is_new) return close;
    return testing::AssertionFailure() << "other bits than an earlier run of this algorithm";
  }

  const Problem& problem_;
  Fitted fitted_;
  std::vector<Placed> inputs_;
  std::array<Side, 2> sides_{Side{Edge::start}, Side{Edge::end}};
  std::map<Algorithm, std::string> first_results_;
};

std::vector<const kernels::Kernels*> sets_for(Arithmetic arithmetic) {
  std::vector sets = arithmetic == Arithmetic::floats ? float_sets() : dot_sets();
  std::erase_if(sets, [&](const kernels::Kernels* set) {
    return arithmetic == Arithmetic::bfloats && set->dots->bfloats == nullptr;
  });
  return sets;
}

using CpuSchedules = testing::TestWithParam<CaseFamily>;

TEST_P(CpuSchedules, MatchTheReferenceAndEachOther) {
  const CaseFamily& family = GetParam();
  ThreadPool pool(team_sizes.back());
  std::map<std::string, std::set<Algorithm>> met;
  for (int seed = 1; seed <= family.count * rounds() && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    const Case made = family.make(random);
    const Problem problem = problem_of(made, family.arithmetic, random);
    for (const kernels::Kernels* set : sets_for(family.arithmetic)) {
      SCOPED_TRACE(set->name);
      std::set<Algorithm>& algorithms = met[set->name];
      const auto device =
          cpu::make_device({set, random.among({1, 2, 5}), random.among({16 << 10, 1 << 20}),
                            family.arithmetic == Arithmetic::bfloats});
      const std::optional<Terms> terms =
          made.op == copy_op ? Terms() : device->terms(problem.workload);
      if (!terms) {
        ASSERT_FALSE(made.is_ordinary) << "not taken: " << workload_key(problem.workload);
        continue;
      }
      Trial trial(problem, *terms, random);
      trial.check(*device, pool, random);
      if (HasFailure()) return;
      for (const Algorithm algorithm : family.algorithms) {
        const bool set_lacks_it = family.arithmetic == Arithmetic::integers &&
                                  algorithm == Algorithm::winograd4 &&
                                  set->winograd_words_input == nullptr;
        if (trial.met(algorithm) || set_lacks_it) algorithms.insert(algorithm);
      }
    }
  }
  for (const auto& [name, algorithms] : met) {
    EXPECT_EQ(algorithms.size(), family.algorithms.size()) << name << " missed an algorithm";
  }
}

INSTANTIATE_TEST_SUITE_P(, CpuSchedules, testing::ValuesIn(case_families()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace keener::test
