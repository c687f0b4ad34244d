#include "openvx/nodes/pyramids/loops.h"

#include "openvx/pixels/binomial.h"

namespace keener::kernels::KEENER_ISA {
namespace {

template <typename Pixel>
struct Resampling {
  using Loops = vx::PyramidLoops<Pixel>;
  using Sum = typename Loops::Sum;

  template <int radius>
  static void blur_columns(const Pixel* const* rows, int64_t count, Sum* __restrict sums) {
    const RowsAround<Pixel, radius> around(rows);
    for (int64_t x = 0; x < count; ++x) {
      sums[x] = binomial_sum<radius, Sum>([&](int y) { return around[y][x]; });
    }
  }

  template <int radius, int step>
  static void blur_row(const Sum* sums, int64_t count, Pixel* __restrict target) {
    constexpr int shift = 4 * radius;
    constexpr Sum half = (1 << shift) / 2;
    for (int64_t x = 0; x < count; ++x) {
      const Sum sum =
          binomial_sum<radius, Sum>([&](int offset) { return sums[step * x + offset]; });
      target[x] = static_cast<Pixel>(static_cast<Sum>(sum + half) >> shift);
    }
  }

  /// Every other tap of 1 4 6 4 1 falls on an inserted zero.
  template <bool is_odd>
  static Sum between_zeros(Sum before, Sum own, Sum after) {
    return is_odd ? 4 * (own + after) : before + 6 * own + after;
  }

  template <bool is_odd>
  static void expand_columns(const Pixel* const* rows, int64_t count, Sum* __restrict sums) {
    const RowsAround<Pixel, 1> around(rows);
    for (int64_t x = 0; x < count; ++x) {
      sums[x] = between_zeros<is_odd>(around[-1][x], around[0][x], around[1][x]);
    }
  }

  /// Dividing by 256 before multiplying by 4 drops two bits, as conformance demands.
  static void expand_row(const Sum* sums, int64_t count, int16_t* __restrict expanded) {
    for (int64_t x = 0; x < count; ++x) {
      expanded[2 * x] = (between_zeros<false>(sums[x - 1], sums[x], sums[x + 1]) >> 8) * 4;
      expanded[2 * x + 1] = (between_zeros<true>(0, sums[x], sums[x + 1]) >> 8) * 4;
    }
  }

  static void subtract(const Pixel* level, const int16_t* expanded, int64_t count,
                       int16_t* __restrict detail) {
    for (int64_t x = 0; x < count; ++x) {
      const int difference = level[x] - expanded[x];
      detail[x] = sizeof(Pixel) == 1 ? difference : saturated<int16_t>(difference);
    }
  }

  static void add(const int16_t* detail, const int16_t* expanded, int64_t count,
                  Pixel* __restrict level) {
    for (int64_t x = 0; x < count; ++x) {
      if constexpr (sizeof(Pixel) == 1) {
        // More detail than this saturates anyway, and so the sum stays within 16 bits.
        level[x] = saturated<Pixel, int16_t>(least<int16_t>(detail[x], 255) + expanded[x]);
      } else {
        level[x] = saturated<Pixel>(detail[x] + expanded[x]);
      }
    }
  }

  template <int radius>
  static constexpr
      typename Loops::Blur blur{blur_columns<radius>, blur_row<radius, 1>, blur_row<radius, 2>};
  static constexpr Loops table{{blur<0>, blur<1>, blur<2>},
                               {expand_columns<false>, expand_columns<true>},
                               expand_row,
                               subtract,
                               add};
};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(PyramidLoops<std::uint8_t>, Resampling<std::uint8_t>::table)
KEENER_EXPORT_LOOPS(PyramidLoops<std::int16_t>, Resampling<std::int16_t>::table)
