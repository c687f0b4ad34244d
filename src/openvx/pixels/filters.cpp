#include "openvx/pixels/filters.h"

#include "openvx/pixels/common.h"

namespace keener::kernels::KEENER_ISA {
namespace {

using Rows = vx::FilterLoops::Rows;
using Taps = vx::FilterLoops::Taps;

/// A filter that is `down` over three rows, and then `across` over three of those results.
template <auto down, auto across>
void separable(Rows rows, int64_t count, void* scratch, void* target) {
  using Column = decltype(down(0, 0, 0));
  const uint8_t* const above = rows[0];
  const uint8_t* const own = rows[1];
  const uint8_t* const below = rows[2];
  auto* __restrict columns = static_cast<Column*>(scratch);
  auto* __restrict results = static_cast<decltype(across(0, 0, 0))*>(target);
  for (int64_t x = 0; x < count + 2; ++x) columns[x] = down(above[x], own[x], below[x]);
  for (int64_t x = 0; x < count; ++x)
    results[x] = across(columns[x], columns[x + 1], columns[x + 2]);
}

int16_t plain_sum(int16_t a, int16_t b, int16_t c) { return static_cast<int16_t>(a + b + c); }
int16_t smooth_sum(int16_t a, int16_t b, int16_t c) { return static_cast<int16_t>(a + b + b + c); }
int16_t slope(int16_t a, int16_t /*b*/, int16_t c) { return static_cast<int16_t>(c - a); }

/// 7282 / 2^16 is a ninth, closely enough to round down rightly for any sum of nine bytes.
uint8_t ninth(int16_t a, int16_t b, int16_t c) { return high_product(plain_sum(a, b, c), 7282); }
uint8_t sixteenth(int16_t a, int16_t b, int16_t c) { return smooth_sum(a, b, c) >> 4; }

uint8_t lowest(uint8_t a, uint8_t b, uint8_t c) { return least(least(a, b), c); }
uint8_t highest(uint8_t a, uint8_t b, uint8_t c) { return most(most(a, b), c); }

template <typename T>
T between(T a, T b, T c) {
  return most(least(a, b), least(most(a, b), c));
}

/// Calls `compute(x)` for vectors of bytes, and stores no more than `count` of them.
template <typename Compute>
void for_each_bytes(int64_t count, uint8_t* target, const Compute& compute) {
  int64_t x = 0;
  for (; x + byte_lanes <= count; x += byte_lanes) store_as(target + x, compute(x));
  if (x == count) return;
  const Bytes rest = compute(x);
  __builtin_memcpy(target + x, &rest, count - x);
}

/// Once each column is sorted, the median is the middle of three: the highest of the lows, the
/// middle of the middles, and the lowest of the highs.
void median_of_nine(Rows rows, int64_t count, void* /*scratch*/, void* target) {
  const uint8_t* const above = rows[0];
  const uint8_t* const own = rows[1];
  const uint8_t* const below = rows[2];
  for_each_bytes(count, static_cast<uint8_t*>(target), [&](int64_t x) {
    Bytes low{};
    Bytes high = ~Bytes{};
    Bytes middles[3];
    KEENER_UNROLL
    for (int column = 0; column < 3; ++column) {
      const auto a = load_as<Bytes>(above + x + column);
      const auto b = load_as<Bytes>(own + x + column);
      const auto c = load_as<Bytes>(below + x + column);
      low = most(low, least(least(a, b), c));
      high = least(high, most(most(a, b), c));
      middles[column] = between(a, b, c);
    }
    return between(low, between(middles[0], middles[1], middles[2]), high);
  });
}

template <typename Sum, typename Target>
void convolve(const Taps& taps, int shift, int64_t count, void* scratch, void* target) {
  auto* __restrict sums = static_cast<Sum*>(scratch);
  for (int64_t x = 0; x < count; ++x) sums[x] = 0;
  for (int tap = 0; tap < taps.count; tap += vx::FilterLoops::tap_group) {
    const uint8_t* const rows[]{taps.rows[tap], taps.rows[tap + 1], taps.rows[tap + 2]};
    const int16_t weights[]{taps.weights[tap], taps.weights[tap + 1], taps.weights[tap + 2]};
    for (int64_t x = 0; x < count; ++x) {
      sums[x] += rows[0][x] * weights[0] + rows[1][x] * weights[1] + rows[2][x] * weights[2];
    }
  }
  shift &= 8 * sizeof(Sum) - 1;
  const auto towards_zero = static_cast<Sum>((1U << shift) - 1);
  auto* __restrict results = static_cast<Target*>(target);
  for (int64_t x = 0; x < count; ++x) {
    const auto sum = static_cast<Sum>(sums[x] + (sums[x] < 0 ? towards_zero : 0));
    results[x] = saturated<Target>(static_cast<Sum>(sum >> shift));
  }
}

template <Bytes (*pick)(Bytes, Bytes)>
void extreme_of(const Taps& taps, int64_t count, uint8_t* target) {
  for_each_bytes(count, target, [&](int64_t x) {
    auto best = load_as<Bytes>(taps.rows[0] + x);
    for (int tap = 1; tap < taps.count; ++tap)
      best = pick(best, load_as<Bytes>(taps.rows[tap] + x));
    return best;
  });
}

/// Finds its bits from the top: each is set if no more than half the taps are then below it. That
/// takes any mask, and no more steps than a sorting network from about 40 taps.
void middle_of(const Taps& taps, int64_t count, uint8_t* target) {
  const auto most_below = static_cast<uint8_t>(taps.count / 2);
  for_each_bytes(count, target, [&](int64_t x) {
    // With the top bit turned, bytes compare as signed ones, which is one instruction.
    constexpr uint8_t top = 0x80;
    SignedBytes values[UINT8_MAX];
    for (int tap = 0; tap < taps.count; ++tap) {
      values[tap] = SignedBytes(load_as<Bytes>(taps.rows[tap] + x) ^ top);
    }
    Bytes found{};
    for (uint8_t bit = top; bit != 0; bit >>= 1) {
      const Bytes guess = found | bit;
      Bytes below{};
#pragma GCC unroll 4
      for (int tap = 0; tap < taps.count; ++tap) {
        below -= Bytes(values[tap] < SignedBytes(guess ^ top));
      }
      found = below <= most_below ? guess : found;
    }
    return found;
  });
}

constexpr vx::FilterLoops filter_loops{
    .box = separable<plain_sum, ninth>,
    .gaussian = separable<smooth_sum, sixteenth>,
    .median = median_of_nine,
    .dilate = separable<highest, highest>,
    .erode = separable<lowest, lowest>,
    .slope_across = separable<smooth_sum, slope>,
    .slope_down = separable<slope, smooth_sum>,
    .convolve = {{convolve<int16_t, uint8_t>, convolve<int16_t, int16_t>},
                 {convolve<int32_t, uint8_t>, convolve<int32_t, int16_t>}},
    .least = extreme_of<least<Bytes>>,
    .most = extreme_of<most<Bytes>>,
    .middle = middle_of};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(FilterLoops, filter_loops)
