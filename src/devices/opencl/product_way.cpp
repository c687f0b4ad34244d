// The schedules of a product.
#include <algorithm>
#include <array>
#include <limits>

#include "base/arithmetic.h"
#include "devices/opencl/product.h"

namespace keener::opencl {
namespace {

/// Below this, a part of a sum is not worth its own work-item.
constexpr int64_t shortest_split = 32;

/// One work-item at a time has a core to itself, and its tile fills the vector registers: 6 x 2 of
/// 16, or 6 x 4 of the 32 that come with 16 lanes. Its width is apart from the number of rows, so
/// that every batch shares one packed form of the weights.
Schedule guess_for_cores(const Hardware& hardware, const ProductSize& size) {
  constexpr int64_t tile_rows = 6;
  const int64_t vector = power_near(size.columns, hardware.lanes);
  const int64_t vectors =
      std::min<int64_t>(hardware.lanes == 16 ? 4 : 2, ceil_div(size.columns, vector));
  return {.tile_rows = ceil_div(size.rows, ceil_div(size.rows, tile_rows)),
          .tile_columns = vectors * vector,
          .vector = vector,
          .group_rows = power_near(ceil_div(size.rows, tile_rows),
                                   std::min<int64_t>(hardware.largest_group, 16)),
          .group_columns = 1,
          .group_depth = 1,
          .splits = 1};
}

bool fits(const Schedule& schedule, int64_t local_bytes) {
  // Beyond these, what a work-item holds spills from any device's registers.
  constexpr int64_t most_sums = 32;
  constexpr int64_t most_fetches = 32;
  const bool has_layers = schedule.group_depth > 1;
  if (schedule.tile_columns % schedule.vector != 0 ||
      (has_layers && schedule.block_depth < schedule.group_depth)) {
    return false;
  }
  const int64_t vectors = schedule.tile_columns / schedule.vector;
  const int64_t height = block_height(schedule);
  const int64_t width = block_width(schedule);
  const int64_t local_floats = schedule.block_depth * (height + 4 + width) +
                               (has_layers ? schedule.group_depth * height * width : 0);
  const int64_t fetches = schedule.block_depth * (height + width / schedule.vector);
  // Drivers take a few bytes for themselves.
  return schedule.tile_rows * vectors <= most_sums * (schedule.vector == 1 ? 2 : 1) &&
         local_floats * int64_t{sizeof(float)} < local_bytes &&
         fetches <= most_fetches * group_size(schedule);
}

struct Grouping {
  int64_t tile_rows, tile_columns, group_rows, group_columns, group_depth, block_depth;
};

/// From large blocks, which load least, to small ones in deep groups, which fill a GPU with a small
/// product. The last is only for a few rows.
constexpr auto groupings = std::to_array<Grouping>({{8, 8, 8, 16, 1, 16},
                                                    {4, 8, 8, 16, 1, 16},
                                                    {8, 4, 8, 16, 1, 16},
                                                    {4, 4, 8, 16, 2, 32},
                                                    {4, 4, 8, 8, 4, 32},
                                                    {4, 4, 4, 8, 4, 32},
                                                    {4, 4, 1, 4, 64, 256}});

/// Cut down to the product and the device. The work-items that its columns cannot use take more
/// rows.
Schedule fitted(const Grouping& grouping, const ProductSize& size, const Hardware& hardware) {
  constexpr int64_t most_group_rows = 32;
  Schedule schedule{
      .tile_rows = power_near(size.rows, grouping.tile_rows),
      .tile_columns = power_near(size.columns, grouping.tile_columns),
      .block_depth = std::max<int64_t>(power_near(size.depth, grouping.block_depth), 4),
      .vector = power_near(size.columns, 4)};
  schedule.group_columns =
      power_near(ceil_div(size.columns, schedule.tile_columns), grouping.group_columns);
  schedule.group_rows =
      power_near(ceil_div(size.rows, schedule.tile_rows),
                 std::min(grouping.group_rows * grouping.group_columns / schedule.group_columns,
                          most_group_rows));
  schedule.group_depth = std::min(grouping.group_depth, schedule.block_depth / 4);
  for (int64_t* side : {&schedule.group_depth, &schedule.group_rows, &schedule.group_columns}) {
    while (*side > 1 && group_size(schedule) > hardware.largest_group) *side /= 2;
  }
  while (schedule.block_depth > 4 && !fits(schedule, hardware.local_bytes))
    schedule.block_depth /= 2;
  return schedule;
}

/// For the compute unit that gets the most groups. The constants were fitted to an H100.
double staged_cost(const Hardware& hardware, const ProductSize& size, const Schedule& schedule) {
  constexpr double staging_a_float = 8;
  constexpr double finishing_a_sum = 12;
  /// What a stage waits for memory, in which other groups may work.
  constexpr double latency = 32'000;
  const int64_t height = block_height(schedule);
  const int64_t width = block_width(schedule);
  const int64_t stages = ceil_div(ceil_div(size.depth, schedule.splits), schedule.block_depth);
  const int64_t groups =
      size.matrices * schedule.splits * ceil_div(size.rows, height) * ceil_div(size.columns, width);
  const int64_t partial_sums = schedule.splits * size.matrices * size.rows * size.columns;
  const auto real = [](int64_t count) { return static_cast<double>(count); };
  const double term = real(height * width) + staging_a_float * real(height + width);
  const double group = real(stages * schedule.block_depth) * term +
                       finishing_a_sum * real(height * width * schedule.group_depth);
  return real(ceil_div(groups, hardware.compute_units)) * group + real(stages) * latency +
         (schedule.splits > 1 ? kernel_cost(hardware, partial_sums) : 0) +
         kernel_cost(hardware, size.matrices * size.depth * size.columns);
}

/// The cheapest of the groupings that the device can hold, at any of these splits.
Way guess_for_lanes(const Hardware& hardware, const ProductSize& size, int64_t most_splits) {
  Way best{.guess = guess_for_cores(hardware, size), .cost = std::numeric_limits<double>::max()};
  for (const Grouping& grouping : groupings) {
    if (grouping.group_rows == 1 && size.rows > grouping.tile_rows) continue;
    Schedule schedule = fitted(grouping, size, hardware);
    if (!fits(schedule, hardware.local_bytes)) continue;
    for (schedule.splits = 1; schedule.splits <= most_splits; schedule.splits *= 2) {
      const double cost = staged_cost(hardware, size, schedule);
      if (cost < best.cost) best = {.guess = schedule, .cost = cost};
    }
  }
  return best;
}

}  // namespace

double kernel_cost(const Hardware& hardware, int64_t floats) {
  constexpr double launch = 1e6;
  constexpr double fetching_a_float = 40;
  return launch + fetching_a_float * static_cast<double>(ceil_div(floats, hardware.compute_units));
}

Way product_way(const Hardware& hardware, const ProductSize& size) {
  const int64_t most_splits =
      std::clamp<int64_t>(std::min(size.depth / shortest_split,
                                   most_elements / size.matrices / size.rows / size.columns),
                          1, 256);
  Way way = hardware.has_near_local_memory ? guess_for_lanes(hardware, size, most_splits)
                                           : Way{guess_for_cores(hardware, size)};
  way.knobs = {{&Schedule::tile_rows, {1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16}},
               {&Schedule::tile_columns, {1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128}},
               {&Schedule::group_rows, powers_of_two(256)},
               {&Schedule::group_columns, powers_of_two(256)},
               {&Schedule::splits, powers_of_two(most_splits)},
               {&Schedule::group_depth, powers_of_two(64)},
               {&Schedule::block_depth, {0, 4, 8, 16, 32, 64, 128, 256}},
               {&Schedule::vector, powers_of_two(16)}};
  // The panels may be mostly padding, but not so much that their offsets overflow.
  const int64_t widest = std::max(2 * size.columns, block_width(way.guess));
  way.allows = [widest, local_bytes = hardware.local_bytes](const Schedule& schedule) {
    return block_width(schedule) <= widest && fits(schedule, local_bytes);
  };
  return way;
}

}  // namespace keener::opencl
