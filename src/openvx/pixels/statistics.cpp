#include "openvx/pixels/statistics.h"

#include "openvx/pixels/common.h"

namespace keener::kernels::KEENER_ISA {
namespace {

using Statistics = vx::StatisticsLoops;

/// A byte's square fits a word. The compiler would widen each to 32 bits before multiplying.
Statistics::Moments moments(const uint8_t* row, int64_t count) {
  const auto in_pairs = [](Words words) {
    return (Bits(words) & UINT16_MAX) + (Bits(words) >> 16);
  };
  Bits sums{};
  Bits squares{};
  int64_t x = 0;
  for (; x + byte_lanes <= count; x += byte_lanes) {
    const Words even = load_as<Words>(row + x) & UINT8_MAX;
    const Words odd = load_as<Words>(row + x) >> 8;
    sums += in_pairs(even + odd);
    squares += in_pairs(even * even) + in_pairs(odd * odd);
  }
  Statistics::Moments all{};
  for (int lane = 0; lane < lanes; ++lane) {
    all = {all.sum + sums[lane], all.sum_of_squares + squares[lane]};
  }
  for (; x < count; ++x) all = {all.sum + row[x], all.sum_of_squares + row[x] * row[x]};
  return all;
}

template <typename Pixel>
Statistics::Extremes extremes(const void* row, int64_t count) {
  const auto* const pixels = static_cast<const Pixel*>(row);
  Pixel lowest = pixels[0];
  Pixel highest = pixels[0];
  for (int64_t x = 0; x < count; ++x) {
    lowest = least(lowest, pixels[x]);
    highest = most(highest, pixels[x]);
  }
  return {lowest, highest};
}

template <typename Pixel>
int64_t count_equal(const void* row, int64_t count, int value) {
  uint16_t equal = 0;
  for (int64_t x = 0; x < count; ++x) {
    equal += static_cast<const Pixel*>(row)[x] == static_cast<Pixel>(value);
  }
  return equal;
}

/// Each lane becomes the sum of those up to it. Each round adds, to the upper half of every group
/// of lanes, the last lane of its lower half.
template <int half = 1, int... lane>
Bits running_sums(Bits values, std::integer_sequence<int, lane...> all) {
  values += __builtin_shufflevector(values, values, ((lane & -2 * half) + half - 1)...) &
            Bits{((lane & half) != 0 ? ~0U : 0U)...};
  if constexpr (2 * half < lanes) return running_sums<2 * half>(values, all);
  return values;
}

void integrate(const uint8_t* row, const uint32_t* above, int64_t count, uint32_t* target) {
  Bits before{};
  int64_t x = 0;
  for (; x + lanes <= count; x += lanes) {
    const Bits sums = running_sums(load_bytes(row + x, Whole{}), LaneIndices{});
    store_cells(target + x, sums + before + load_cells(above + x));
    before += sums[lanes - 1];
  }
  for (uint32_t sum = before[0]; x < count; ++x) {
    sum += row[x];
    target[x] = sum + above[x];
  }
}

constexpr Statistics statistics_loops{.moments = moments,
                                      .extremes = {extremes<uint8_t>, extremes<int16_t>},
                                      .count_equal = {count_equal<uint8_t>, count_equal<int16_t>},
                                      .integrate = integrate,
                                      .map = map_bytes};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(StatisticsLoops, statistics_loops)
