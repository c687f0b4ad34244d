// FAST without its decision tree: minima and maxima score a whole vector of pixels in less time
// than one mispredicted branch for each of its corners would take.
#include "openvx/nodes/features/loops.h"
#include "openvx/pixels/common.h"

namespace keener::kernels::KEENER_ISA {
namespace {

constexpr int circle_pixels = 16;
/// Clockwise from the top. The y of a pixel is the x of the one a quarter turn before it.
constexpr int circle_x[circle_pixels] = {0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};

bool is_zero(uint8_t value) { return value == 0; }
bool is_zero(Bytes value) {
  using Quads = std::uint64_t __attribute__((vector_size(sizeof(Bytes))));
  const auto quads = __builtin_bit_cast(Quads, value);
  std::uint64_t any = 0;
  KEENER_UNROLL
  for (int index = 0; index < byte_lanes / 8; ++index) any |= quads[index];
  return any == 0;
}

/// The circles around one pixel, or around a vector of them.
template <typename Pixels>
struct Circle {
  const uint8_t* centre;
  int64_t stride;

  [[gnu::always_inline]] Pixels operator[](int index) const {
    const int y = circle_x[(index + 3 * circle_pixels / 4) % circle_pixels];
    return load_as<Pixels>(centre + y * stride + circle_x[index % circle_pixels]);
  }

  /// The `best`, over all arcs of nine, of the arc's `worst` pixel. Two arcs share each run of
  /// eight that starts at an odd pixel.
  template <auto best, auto worst>
  [[nodiscard, gnu::always_inline]] Pixels best_arc() const {
    constexpr int runs = circle_pixels / 2;
    Pixels twos[runs];
    Pixels fours[runs];
    KEENER_UNROLL
    for (int run = 0; run < runs; ++run) {
      twos[run] = worst((*this)[2 * run + 1], (*this)[2 * run + 2]);
    }
    KEENER_UNROLL
    for (int run = 0; run < runs; ++run) fours[run] = worst(twos[run], twos[(run + 1) % runs]);
    Pixels result = load_as<Pixels>(centre);
    KEENER_UNROLL
    for (int run = 0; run < runs; ++run) {
      const Pixels eight = worst(fours[run], fours[(run + 2) % runs]);
      result = best(result, worst(eight, best((*this)[2 * run], (*this)[2 * run + 9])));
    }
    return result;
  }

  /// No worse than best_arc, since any arc has one of each two opposite pixels.
  template <auto best, auto worst>
  [[nodiscard, gnu::always_inline]] Pixels bound_on_arcs() const {
    const Circle& at = *this;
    return best(load_as<Pixels>(centre), worst(best(at[0], at[8]), best(at[4], at[12])));
  }

  [[nodiscard, gnu::always_inline]] Pixels score(Pixels threshold) const {
    constexpr auto high = most<Pixels>;
    constexpr auto low = least<Pixels>;
    const Pixels own = load_as<Pixels>(centre);
    const auto contrast = [&](Pixels bright, Pixels dark) {
      const Pixels larger = high(bright - own, own - dark);
      return larger > threshold ? larger : Pixels{};
    };
    if (is_zero(contrast(bound_on_arcs<high, low>(), bound_on_arcs<low, high>()))) return Pixels{};
    return contrast(best_arc<high, low>(), best_arc<low, high>());
  }
};

template <typename Pixels>
void score_circles(const uint8_t* centres, int64_t stride, int64_t count, uint8_t threshold,
                   uint8_t* scores) {
  constexpr int64_t step = sizeof(Pixels);
  const Pixels thresholds = Pixels{} + threshold;
  for (int64_t next = 0; next < count; next += step) {
    // The last vector overlaps the one before it.
    const int64_t x = lesser(next, count - step);
    store_as(scores + x, Circle<Pixels>{centres + x, stride}.score(thresholds));
  }
}

void score_fast(const uint8_t* centres, int64_t stride, int64_t count, uint8_t threshold,
                uint8_t* scores) {
  const auto score = count < byte_lanes ? score_circles<uint8_t> : score_circles<Bytes>;
  score(centres, stride, count, threshold, scores);
}

constexpr vx::FastLoops fast_loops{score_fast};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(FastLoops, fast_loops)
