#include "devices/cpu/tiling.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "devices/cpu/pairing.h"

namespace keener::cpu {
namespace {

/// Memory brings a core a vector of weights in the time of some 16 multiplications by it. With this
/// many rows to use each on, that hides behind the arithmetic even when cores share the bandwidth.
constexpr int64_t rows_that_hide_memory = 48;

/// The time for one row and one step of depth, in multiplications. Loads are not quite free beside
/// them, and those of weights, from the second cache, cost more than broadcasts from the first.
double tile_cost(const Machine& machine, int64_t vectors) {
  if (vectors == 0) return 0;
  constexpr double load_cost = 0.2;
  const double rows = machine.kernels->tile_rows[vectors];
  const auto multiplications = static_cast<double>(vectors);
  return multiplications + load_cost * (1 + 1.5 * multiplications / rows);
}

Schedule with_tile(Schedule schedule, const Machine& machine, int vectors) {
  const kernels::Kernels& kernels = *machine.kernels;
  schedule.tile_rows =
      (is_paired(schedule.algorithm) ? kernels.paired_tile_rows : kernels.tile_rows)[vectors];
  schedule.tile_columns = vectors * machine.lanes();
  return schedule;
}

}  // namespace

Schedule guess_tile(const Machine& machine, int64_t columns) {
  const int64_t all_vectors = ceil_div(columns, machine.lanes());
  const auto cost = [&](int vectors) {
    const int64_t whole_panels = all_vectors / vectors;
    return static_cast<double>(whole_panels) * tile_cost(machine, vectors) +
           tile_cost(machine, all_vectors % vectors);
  };
  int best = 1;
  for (int vectors = 2; vectors <= kernels::max_tile_vectors; ++vectors) {
    if (machine.kernels->tile_rows[vectors] > 0 && cost(vectors) < cost(best)) best = vectors;
  }
  return with_tile({.prefetch = true}, machine, best);
}

std::vector<Schedule> with_each_tile(const Machine& machine, const Schedule& base) {
  std::vector<Schedule> schedules{base};
  for (int vectors = 1; vectors <= kernels::max_tile_vectors; ++vectors) {
    const Schedule schedule = with_tile(base, machine, vectors);
    if (schedule.tile_rows > 0) schedules.push_back(schedule);
  }
  return schedules;
}

std::vector<Schedule> with_each_tile_and_pairs(const Machine& machine, const Schedule& base,
                                               const ProductSize& size) {
  std::vector<Schedule> schedules = with_each_tile(machine, base);
  // Fewer rows wait for their weights, and fewer columns cannot pay for balancing a row.
  constexpr int64_t fewest_rows = 4;
  if (size.rows < fewest_rows || size.columns <= machine.lanes() ||
      size.depth < kernels::paired_vectors * machine.lanes()) {
    return schedules;
  }
  Schedule paired = base;
  paired.algorithm =
      base.algorithm == Algorithm::direct ? Algorithm::paired : Algorithm::winograd4_paired;
  auto vectors = static_cast<int>(base.tile_columns / machine.lanes());
  while (machine.kernels->paired_tile_rows[vectors] == 0) --vectors;
  std::ranges::copy(with_each_tile(machine, with_tile(paired, machine, vectors)),
                    std::back_inserter(schedules));
  return schedules;
}

void share_among_threads(Schedule& schedule, const Machine& machine, const ProductSize& size,
                         int64_t most_rows) {
  // Several tasks for each thread even out their speeds, if each is worth handing over.
  constexpr int64_t tasks_per_thread = 6;
  constexpr double task_multiplications = 16'000;
  const int64_t threads = machine.threads;
  const int64_t panels = ceil_div(size.columns, schedule.tile_columns);
  const double multiplications =
      static_cast<double>(std::max(size.rows, rows_that_hide_memory / 3)) *
      static_cast<double>(size.depth * ceil_div(size.columns, machine.lanes()));
  const auto worthwhile = static_cast<int64_t>(multiplications / task_multiplications) + 1;
  const int64_t wanted =
      threads == 1 ? 1 : std::min(ceil_div(threads * tasks_per_thread, size.count), worthwhile);

  // Splitting rows keeps each core's activations in its own cache from layer to layer, but has
  // every core read all the weights. So few rows are split only when the columns run out.
  int64_t row_blocks = ceil_div(size.rows, most_rows);
  if (size.count < threads && size.rows >= threads * rows_that_hide_memory) {
    row_blocks = round_up(row_blocks, threads);
  }
  const int64_t enough = std::min(wanted, ceil_div(threads, size.count));
  if (row_blocks * panels < enough || (row_blocks * panels) % enough != 0) {
    if (row_blocks * panels < wanted) row_blocks = round_up(row_blocks, enough);
  }
  const int64_t unit = size.row_unit <= most_rows ? size.row_unit : 1;
  schedule.block_rows = round_up(ceil_div(size.rows, row_blocks), unit);
  const int64_t most_blocks =
      size.rows == 1 ? round_up(ceil_div(panels, kernels::row_panels), enough) : panels;
  const int64_t column_blocks = std::min({ceil_div(wanted, row_blocks), most_blocks, panels});
  schedule.block_columns = panels / column_blocks * schedule.tile_columns;
}

Schedule guess_product(const Machine& machine, const ProductSize& size) {
  Schedule schedule = guess_tile(machine, size.columns);
  // The second cache holds a block of weights, the next one on its way, and the inputs for both.
  schedule.block_depth = machine.second_cache_floats() / 8 / schedule.tile_columns;
  // A second pass over the sums costs more than a block that is somewhat too deep.
  if (size.depth <= 2 * schedule.block_depth) schedule.block_depth *= 2;
  constexpr int64_t most_rows = 128;
  share_among_threads(schedule, machine, size, most_rows);
  return schedule;
}

bool stays_cached(const Machine& machine, int64_t weights) {
  return weights <= machine.second_cache_floats() / 3;
}

int64_t spread_stride(int64_t floats) {
  constexpr int64_t line = cache_line / sizeof(float);
  return (ceil_div(floats, line) | 1) * line;
}

kernels::Tiling tiling_of(const Schedule& schedule) {
  return {static_cast<int>(schedule.tile_rows), static_cast<int>(schedule.tile_columns),
          schedule.block_depth, schedule.prefetch};
}

}  // namespace keener::cpu
