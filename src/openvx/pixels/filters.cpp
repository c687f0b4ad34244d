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
  // A row's second byte starts a cache line, and so does this one's second column.
  auto* __restrict columns =
      reinterpret_cast<Column*>(static_cast<char*>(scratch) + line_bytes) - 1;
  auto* __restrict results = static_cast<decltype(across(0, 0, 0))*>(target);
  columns[0] = down(above[0], own[0], below[0]);
  columns[count + 1] = down(above[count + 1], own[count + 1], below[count + 1]);
  for (int64_t x = 1; x <= count; ++x) columns[x] = down(above[x], own[x], below[x]);
  for (int64_t x = 0; x < count; ++x)
    results[x] = across(columns[x], columns[x + 1], columns[x + 2]);
}

int16_t smooth_sum(int16_t a, int16_t b, int16_t c) { return static_cast<int16_t>(a + b + b + c); }
int16_t slope(int16_t a, int16_t /*b*/, int16_t c) { return static_cast<int16_t>(c - a); }

/// 7282 / 2^16 is a ninth, closely enough to round down rightly for any sum of nine bytes.
uint16_t ninth(uint16_t sum) { return high_product(sum, 7282); }
uint16_t sixteenth(uint16_t sum) { return sum >> 4; }

/// The taps are 1, `centre`, 1 both ways. The even and the odd columns are kept apart, since as the
/// halves of words they need none of the shuffles that widening and narrowing take.
template <uint16_t centre, auto divide>
void blur(Rows rows, int64_t count, void* scratch, void* target) {
  static_assert(centre == 1 || centre == 2);
  const uint8_t* const above = rows[0] + 1;
  const uint8_t* const own = rows[1] + 1;
  const uint8_t* const below = rows[2] + 1;
  constexpr int64_t line_words = line_bytes / sizeof(uint16_t);
  const int64_t pairs = (count + 1) / 2;
  uint16_t* const evens = static_cast<uint16_t*>(scratch);
  uint16_t* const odds = evens + (pairs / line_words + 2) * line_words;
  // Shifts have fewer ports than additions, but g++ would turn b + b into one.
  const auto sums = [](Words a, Words b, Words c) {
    return centre == 1 ? a + b + c : in_register(a + b) + b + c;
  };
  for (int64_t pair = 0; pair < pairs; pair += byte_lanes / 2) {
    const auto a = load_as<Words>(above + 2 * pair);
    const auto b = load_as<Words>(own + 2 * pair);
    const auto c = load_as<Words>(below + 2 * pair);
    const Words odd = sums(a >> 8, b >> 8, c >> 8);
    store_as(odds + pair, odd);
    store_as(evens + pair, sums(a, b, c) - (odd << 8));
  }
  const auto column = [&](int64_t x) -> uint16_t { return above[x] + centre * own[x] + below[x]; };
  odds[-1] = column(-1);
  evens[pairs] = column(2 * pairs);
  const auto blurred = [&](int64_t pair) -> uint16_t {
    // With this sum shared, no shift is needed here either.
    const uint16_t both = evens[pair] + odds[pair];
    return divide(odds[pair - 1] + (centre - 1) * evens[pair] + both) |
           divide(both + (centre - 1) * odds[pair] + evens[pair + 1]) << 8;
  };
  auto* const results = static_cast<uint8_t*>(target);
  const int64_t whole_pairs = count / 2;
  KEENER_INDEPENDENT
  for (int64_t pair = 0; pair < whole_pairs; ++pair) store_as(results + 2 * pair, blurred(pair));
  if (count % 2 != 0) results[count - 1] = blurred(whole_pairs);
}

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

/// Batcher's merge exchange: the pairs that, put in order one after the other, sort `size` values.
template <int size>
struct SortingNetwork {
  consteval SortingNetwork() {
    int top = 1;
    while (2 * top < size) top *= 2;
    for (int bit = top; bit > 0; bit /= 2) {
      add(bit, bit, 0);
      for (int span = top; span > bit; span /= 2) add(span - bit, bit, bit);
    }
  }

  consteval void add(int distance, int bit, int wanted) {
    for (int first = 0; first + distance < size; ++first) {
      if ((first & bit) == wanted) pairs[count++] = {first, first + distance};
    }
  }

  struct Pair {
    int low;
    int high;
  };
  Pair pairs[size * size]{};
  int count = 0;
};

/// For up to `size` taps, in registers. The compiler drops what the middle does not depend on.
template <int size>
void middle_by_sorting(const Taps& taps, int64_t count, uint8_t* target) {
  static constexpr SortingNetwork<size> network;
  const Taps own = taps;
  // So many zeros after the taps, and then 255s, leave the middle where it is.
  const int zeros_end = own.count + size / 2 - own.count / 2;
  for_each_bytes(count, target, [&](int64_t x) {
    Bytes values[size];
    KEENER_UNROLL
    for (int tap = 0; tap < size; ++tap) {
      const Bytes filler = tap < zeros_end ? Bytes{} : ~Bytes{};
      values[tap] = tap < own.count ? load_as<Bytes>(own.rows[tap] + x) : filler;
    }
#pragma GCC unroll 256
    for (int step = 0; step < network.count; ++step) {
      const auto [low, high] = network.pairs[step];
      const Bytes lower = least(values[low], values[high]);
      values[high] = most(values[low], values[high]);
      values[low] = lower;
    }
    return values[size / 2];
  });
}

/// Finds its bits from the top: each is set if no more than half the taps are then below it.
void middle_by_bits(const Taps& taps, int64_t count, uint8_t* target) {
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

void middle_of(const Taps& taps, int64_t count, uint8_t* target) {
  if (taps.count <= 9) return middle_by_sorting<9>(taps, count, target);
  if (taps.count <= 25) return middle_by_sorting<25>(taps, count, target);
  middle_by_bits(taps, count, target);
}

constexpr vx::FilterLoops filter_loops{
    .box = blur<1, ninth>,
    .gaussian = blur<2, sixteenth>,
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
