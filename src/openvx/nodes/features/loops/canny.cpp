#include "openvx/nodes/features/loops/sobel.h"

namespace keener::kernels::KEENER_ISA {
namespace {

using vx::CannyLoops;

template <int radius, bool is_squared>
struct CannyFilter {
  using Slope = typename SobelRow<radius>::Slope;
  using Square = std::conditional_t<radius <= 2, int32_t, double>;
  using Magnitude = std::conditional_t<is_squared, Square, Slope>;

  /// Of a gradient, with y running down.
  enum Direction : int16_t { horizontal, vertical, falling, rising };

  /// Whether minor / major is below tan(22.5 degrees), which is sqrt(2) - 1.
  static bool is_near_axis(Slope major, Slope minor) {
    if constexpr (radius == 1) {
      // No fraction with a denominator of up to 1020 lies between this and the true value.
      constexpr uint16_t tangent = 27146;
      return minor <= static_cast<Slope>(high_product(major, tangent));
    } else {
      const Square sum = static_cast<Slope>(major + minor);
      return sum * sum < 2 * (static_cast<Square>(major) * major);
    }
  }

  static void differentiate(const uint8_t* const* rows, int64_t count, vx::SobelColumns columns,
                            CannyLoops::Gradients gradients) {
    const SobelRow<radius> sobel(rows, count, columns);
    auto* const magnitudes = static_cast<Magnitude*>(gradients.magnitudes);
    KEENER_INDEPENDENT
    for (int64_t x = 0; x < count; ++x) {
      const Slope across = sobel.across(x);
      const Slope down = sobel.down(x);
      const auto run = static_cast<Slope>(across < 0 ? -across : across);
      const auto rise = static_cast<Slope>(down < 0 ? -down : down);
      if constexpr (is_squared) {
        magnitudes[x] = static_cast<Square>(run) * run + static_cast<Square>(rise) * rise;
      } else {
        magnitudes[x] = run + rise;
      }
      int16_t direction = static_cast<Slope>(across ^ down) < 0 ? rising : falling;
      direction = is_near_axis(rise, run) ? int16_t{vertical} : direction;
      gradients.directions[x] = is_near_axis(run, rise) ? int16_t{horizontal} : direction;
    }
  }

  static void classify(const CannyLoops::Gradients* rows, int64_t count, int32_t low, int32_t high,
                       uint8_t* __restrict target) {
    const auto* const above = static_cast<const Magnitude*>(rows[0].magnitudes) + 1;
    const auto* const middle = static_cast<const Magnitude*>(rows[1].magnitudes) + 1;
    const auto* const below = static_cast<const Magnitude*>(rows[2].magnitudes) + 1;
    const int16_t* const directions = rows[1].directions + 1;
    const auto lower = static_cast<Magnitude>(is_squared ? low * low : low);
    const auto upper = static_cast<Magnitude>(is_squared ? high * high : high);
    for (int64_t x = 0; x < count; ++x) {
      // What a ridge must exceed. Of two equals along an axis, the first is kept.
      const auto across = most<Magnitude>(middle[x - 1], middle[x + 1] - 1);
      const auto down = most<Magnitude>(above[x], below[x] - 1);
      const Magnitude down_right = most(above[x - 1], below[x + 1]);
      const Magnitude up_right = most(above[x + 1], below[x - 1]);
      const int16_t direction = directions[x];
      Magnitude rival = direction == horizontal ? across : down;
      rival = direction == falling ? down_right : rival;
      rival = direction == rising ? up_right : rival;
      const uint8_t kind = middle[x] > upper ? CannyLoops::edge : CannyLoops::weak;
      target[x] = middle[x] > most(rival, lower) ? kind : uint8_t{CannyLoops::none};
    }
  }

  static constexpr CannyLoops::Filter filter{differentiate, classify};
};

void mark_links(const uint8_t* const* rows, int64_t count, uint8_t* __restrict columns,
                uint8_t* __restrict marks) {
  const RowsAround<uint8_t, 1> around(rows);
  for (int64_t x = 0; x < count; ++x) columns[x] = around[-1][x] | around[0][x] | around[1][x];
  columns[-1] = columns[count] = CannyLoops::none;
  for (int64_t x = 0; x < count; ++x) {
    const uint8_t nearby = columns[x - 1] | columns[x] | columns[x + 1];
    marks[x] = (around[0][x] == CannyLoops::weak) & (nearby == CannyLoops::edge);
  }
}

void drop_weak(uint8_t* row, int64_t count) {
  for (int64_t x = 0; x < count; ++x) {
    row[x] = row[x] == CannyLoops::edge ? CannyLoops::edge : CannyLoops::none;
  }
}

constexpr CannyLoops canny_loops{
    {CannyFilter<1, false>::filter, CannyFilter<2, false>::filter, CannyFilter<3, false>::filter},
    {CannyFilter<1, true>::filter, CannyFilter<2, true>::filter, CannyFilter<3, true>::filter},
    mark_links,
    drop_weak};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(CannyLoops, canny_loops)
