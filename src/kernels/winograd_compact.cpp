// The products of F(4,3) for small images. There each weight is used on a handful of tiles, and
// fetching 36 transformed values from memory takes longer than computing them from the 9 taps.
// So a row of six positions at a time is evaluated in registers and used at once.
#include "kernels/entries.h"

namespace keener::kernels::KEENER_ISA {
namespace {

constexpr int row_positions = 6;
constexpr int position_floats = group_tiles * lanes;
constexpr int row_floats = row_positions * position_floats;
constexpr int filter_floats = 9 * lanes;

// The points and weights of Transform<4> in winograd.cpp. The last point stands for infinity. The
// weights are left out of the sums, and applied to them once.
constexpr float a = 0.707106781F;
constexpr float b = 1.41421356F;
constexpr float points[row_positions] = {0, a, -a, b, -b, 0};
constexpr float point_weights[row_positions] = {1, -2.0F / 3, -2.0F / 3, 1.0F / 6, 1.0F / 6, 1};

// Sets of tiles that have code of their own: those of 7 x 7 and 14 x 14 images.
constexpr unsigned all_tiles = (1U << group_tiles) - 1;
constexpr unsigned even_tiles = 0x55555555U & all_tiles;
constexpr unsigned all_but_last = all_tiles >> 1;
constexpr unsigned first_half = (1U << group_tiles / 2) - 1;

bool lies_within(unsigned tiles, unsigned set) { return (tiles & all_tiles & ~set) == 0; }

struct Stream {
  std::uintptr_t address;
  int64_t step;
};

/// One row of positions, over the channels [first, end). At 0 and infinity a filter's polynomial is
/// just its first or last row of taps. It does `tiles`, and their last position only for
/// `whole_widths`.
template <bool is_outer_row, unsigned tiles, unsigned whole_widths>
[[gnu::flatten, gnu::noinline]] void sum_row(const CompactProduct& product, int row, int64_t first,
                                             int64_t end, Stream& stream) {
  float* products = product.products + row * row_floats;
  Vec sums[row_positions * group_tiles];
  KEENER_UNROLL
  for (int i = 0; i < row_positions * group_tiles; ++i) {
    sums[i] = first == 0 ? Vec{} : load(products + i * lanes);
  }

  const Vec point = splat(points[row]);
  const float* taps = product.filters + first * filter_floats + (row == 5 ? 6 * lanes : 0);
  std::uintptr_t ahead = stream.address;
  const int64_t step = stream.step;
  for (int64_t channel = first; channel < end; channel += lanes) {
    const float* inputs = product.inputs + (channel / lanes * row_positions + row) * row_floats;
    const float* inputs_end = inputs + lesser(lanes, end - channel);
    // The first channel touches every line of a row of positions, so the next is fetched meanwhile.
    const float* next_row = inputs + row_floats;
    for (; inputs != inputs_end; ++inputs, taps += filter_floats) {
      __builtin_prefetch(next_row);
      __builtin_prefetch(next_row + row_floats / 2);
      next_row += row_floats / 2 / lanes;
      const auto column = [&](int x) {
        if (is_outer_row) return load(taps + x * lanes);
        const Vec upper =
            multiply_add(load(taps + (6 + x) * lanes), point, load(taps + (3 + x) * lanes));
        return multiply_add(upper, point, load(taps + x * lanes));
      };
      const auto use = [&](int position, Vec weight) {
        KEENER_UNROLL
        for (int i = position * group_tiles; i < (position + 1) * group_tiles; ++i) {
          if (((position == 5 ? tiles & whole_widths : tiles) >> i % group_tiles & 1U) == 0)
            continue;
          sums[i] = multiply_add(splat(inputs[i * lanes]), weight, sums[i]);
        }
      };
      prefetch(ahead);
      prefetch(ahead + step);
      ahead += 2 * step;

      const Vec left = column(0);
      use(0, left);
      const Vec right = column(2);
      use(5, right);
      // With b = 2a, these take one constant and mostly additions, which some CPUs do beside their
      // multiplications.
      const Vec odd_a = column(1) * a;
      const Vec even_a = multiply_add(right, splat(0.5F), left);
      const Vec even_b = left + right + right;
      use(1, even_a + odd_a);
      use(2, even_a - odd_a);
      const Vec odd_b = odd_a + odd_a;
      use(3, even_b + odd_b);
      use(4, even_b - odd_b);
    }
  }
  stream.address = ahead;

  KEENER_UNROLL
  for (int i = 0; i < row_positions * group_tiles; ++i) {
    const float weight = point_weights[row] * point_weights[i / group_tiles];
    store(products + i * lanes, end == product.channels ? sums[i] * weight : sums[i]);
  }
}

template <unsigned whole_widths>
void sum_rows(const CompactProduct& product) {
  const auto sum_last_row = lies_within(product.whole_heights, 0) ? sum_row<true, 0, whole_widths>
                            : lies_within(product.whole_heights, first_half)
                                ? sum_row<true, first_half, whole_widths>
                                : sum_row<true, all_tiles, whole_widths>;
  const int64_t prefetches = 2 * row_positions * product.channels;
  Stream stream{reinterpret_cast<std::uintptr_t>(product.upcoming.data),
                product.upcoming.count * int64_t{sizeof(float)} / prefetches};
  for (int64_t first = 0; first < product.channels; first += product.block_depth) {
    const int64_t end = lesser(first + product.block_depth, product.channels);
    sum_row<true, all_tiles, whole_widths>(product, 0, first, end, stream);
    for (int row = 1; row < row_positions - 1; ++row) {
      sum_row<false, all_tiles, whole_widths>(product, row, first, end, stream);
    }
    sum_last_row(product, row_positions - 1, first, end, stream);
  }
}

}  // namespace

void winograd_compact(const CompactProduct& product) {
  if (lies_within(product.whole_widths, even_tiles)) return sum_rows<even_tiles>(product);
  if (lies_within(product.whole_widths, all_but_last)) return sum_rows<all_but_last>(product);
  sum_rows<all_tiles>(product);
}

}  // namespace keener::kernels::KEENER_ISA
