// Lucas-Kanade on one window, in columns that are a vector wide.
#include "openvx/nodes/features/loops.h"
#include "openvx/pixels/common.h"

namespace keener::kernels::KEENER_ISA {
namespace {

using vx::FlowLoops;

/// Calls `use(y, values)` down a column. Each row is interpolated across once, and used twice.
template <typename Use>
[[gnu::always_inline]] inline void interpolate_column(const FlowLoops::Samples& samples, int64_t x,
                                                      int64_t rows, const Use& use) {
  const Vec right = splat(samples.right);
  const Vec down = splat(samples.down);
  const int64_t stride = samples.stride;
  const uint8_t* const top = samples.corner + x;
  const auto across = [&](int64_t y) {
    const Vec left = to_floats(load_bytes(top + y * stride, Whole{}));
    return multiply_add(to_floats(load_bytes(top + y * stride + 1, Whole{})) - left, right, left);
  };
  Vec upper = across(0);
  for (int64_t y = 0; y < rows; ++y) {
    const Vec lower = across(y + 1);
    use(y, multiply_add(lower - upper, down, upper));
    upper = lower;
  }
}

/// Scharr's filter commutes with interpolation, and so only the window is ever differentiated.
FlowLoops::Moments learn_pattern(const FlowLoops::Samples& samples, int64_t window,
                                 FlowLoops::Pattern& pattern) {
  for (int64_t x = 0; x < window + 2; x += lanes) {
    interpolate_column(samples, x, window + 2,
                       [&](int64_t y, Vec grey) { store(&pattern.grey[y][x], grey); });
  }
  Vec xx{};
  Vec xy{};
  Vec yy{};
  for (int64_t x = 0; x < window; x += lanes) {
    // Lanes outside the window get no slope, and so count for nothing.
    const Tail used(lesser(lanes, window - x));
    const Vec side = fill_outside(splat(3.0F / 32), used, 0);
    const Vec middle = fill_outside(splat(10.0F / 32), used, 0);
    const auto smooth = [&](Vec before, Vec own, Vec after) {
      return multiply_add(before + after, side, own * middle);
    };
    struct Row {
      Vec rise;
      Vec mean;
    };
    const auto filter_row = [&](int64_t y) {
      const float* const grey = &pattern.grey[y][x];
      return Row{load(grey + 2) - load(grey), smooth(load(grey), load(grey + 1), load(grey + 2))};
    };
    Row above = filter_row(0);
    Row own = filter_row(1);
    for (int64_t y = 0; y < window; ++y) {
      const Row below = filter_row(y + 2);
      const Vec across = smooth(above.rise, own.rise, below.rise);
      const Vec down = below.mean - above.mean;
      store(&pattern.x_slope[y][x], across);
      store(&pattern.y_slope[y][x], down);
      xx = multiply_add(across, across, xx);
      xy = multiply_add(across, down, xy);
      yy = multiply_add(down, down, yy);
      above = own;
      own = below;
    }
  }
  return {sum_of_lanes(xx)[0], sum_of_lanes(xy)[0], sum_of_lanes(yy)[0]};
}

FlowLoops::Mismatch compare_pattern(const FlowLoops::Samples& samples, int64_t window,
                                    const FlowLoops::Pattern& pattern) {
  Vec across{};
  Vec down{};
  for (int64_t x = 0; x < window; x += lanes) {
    interpolate_column(samples, x, window, [&](int64_t y, Vec grey) {
      const Vec excess = load(&pattern.grey[y + 1][x + 1]) - grey;
      across = multiply_add(excess, load(&pattern.x_slope[y][x]), across);
      down = multiply_add(excess, load(&pattern.y_slope[y][x]), down);
    });
  }
  return {sum_of_lanes(across)[0], sum_of_lanes(down)[0]};
}

constexpr FlowLoops flow_loops{lanes, learn_pattern, compare_pattern};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(FlowLoops, flow_loops)
