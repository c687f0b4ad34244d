#include "devices/vta/card/timeline.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace keener::vta {
namespace {

/// What rounding can leave of a phase that is over.
constexpr double negligible_cycles = 1e-6;

}  // namespace

bool Timeline::Job::settle() {
  for (Unit& unit : units) {
    if (unit.task == nullptr || unit.cycles_left > negligible_cycles) continue;
    if (!unit.is_moving && unit.task->moving_cycles > 0) {
      unit.is_moving = true;
      unit.cycles_left = static_cast<double>(unit.task->moving_cycles);
      continue;
    }
    unit.active += unit.task->fixed_cycles + unit.task->moving_cycles;
    unit.task = nullptr;
    unit.is_moving = false;
    unit.last_end = elapsed;
    ++unit.done;
  }
  bool is_running = false;
  for (int index = 0; index < unit_count; ++index) {
    Unit& unit = units[index];
    const std::vector<Task>& own = tasks->of_unit[index];
    if (unit.done == std::ssize(own)) continue;
    is_running = true;
    const Task& next = own[unit.done];
    if (unit.task == nullptr &&
        std::ranges::equal(units, next.after, std::greater_equal(), &Unit::done)) {
      unit.task = &next;
      unit.cycles_left = static_cast<double>(next.fixed_cycles);
    }
  }
  return is_running;
}

Cycles Timeline::Job::report() const {
  Cycles cycles{core, std::llround(elapsed), tasks->gemm_steps, tasks->alu_steps};
  for (int index = 0; index < unit_count; ++index) {
    const Unit& unit = units[index];
    const int64_t end = std::llround(unit.last_end);
    cycles.units[index] = {unit.active, end - unit.active, cycles.total - end};
  }
  return cycles;
}

void Timeline::start(int core, std::shared_ptr<const Tasks> tasks) {
  jobs_.push_back({core, std::move(tasks)});
}

void Timeline::drop(int core) {
  jobs_.remove_if([&](const Job& job) { return job.core == core; });
}

Cycles Timeline::run_to_next_end() {
  for (;; advance()) {
    for (Job& job : jobs_) {
      if (job.settle()) continue;
      const Cycles cycles = job.report();
      drop(cycles.core);
      return cycles;
    }
  }
}

/// To the next end of a phase.
void Timeline::advance() {
  double demand = 0;
  double soonest_fixed = std::numeric_limits<double>::infinity();
  double soonest_moving = soonest_fixed;
  for (const Job& job : jobs_) {
    for (const Unit& unit : job.units) {
      if (unit.task == nullptr) continue;
      double& soonest = unit.is_moving ? soonest_moving : soonest_fixed;
      soonest = std::min(soonest, unit.cycles_left);
      if (!unit.is_moving) continue;
      demand +=
          static_cast<double>(unit.task->bytes) / static_cast<double>(unit.task->moving_cycles);
    }
  }
  const double speed = demand > bytes_per_cycle_ ? bytes_per_cycle_ / demand : 1;
  const double passed = std::min(soonest_fixed, soonest_moving / speed);
  now_ += passed;
  for (Job& job : jobs_) {
    job.elapsed += passed;
    for (Unit& unit : job.units) unit.cycles_left -= unit.is_moving ? passed * speed : passed;
  }
}

}  // namespace keener::vta
