#include "openvx/nodes/features/loops/sobel.h"

namespace keener::kernels::KEENER_ISA {
namespace {

using vx::HarrisLoops;

template <int radius>
void harris_gradients(const uint8_t* const* rows, int64_t count, vx::SobelColumns columns,
                      HarrisLoops::Gradients gradients) {
  const SobelRow<radius> sobel(rows, count, columns);
  KEENER_INDEPENDENT
  for (int64_t x = 0; x < count; ++x) {
    gradients.x[x] = sobel.across(x);
    gradients.y[x] = sobel.down(x);
  }
  // The rest of the last vector could otherwise hold denormal numbers, which are slow.
  store(gradients.x + count, Vec{});
  store(gradients.y + count, Vec{});
}

/// Each block is summed afresh: a running sum's rounding would depend on where its strip began.
template <int radius>
void harris_scores(const HarrisLoops::Gradients* rows, int64_t count, HarrisLoops::Moments moments,
                   float sensitivity, float scale, float* scores) {
  constexpr int side = 2 * radius + 1;
  for (int64_t x = 0; x < count + side - 1; x += lanes) {
    Vec xx{};
    Vec xy{};
    Vec yy{};
    KEENER_UNROLL
    for (int row = 0; row < side; ++row) {
      const Vec across = load(rows[row].x + x);
      const Vec down = load(rows[row].y + x);
      xx = multiply_add(across, across, xx);
      xy = multiply_add(across, down, xy);
      yy = multiply_add(down, down, yy);
    }
    store(moments.xx + x, xx);
    store(moments.xy + x, xy);
    store(moments.yy + x, yy);
  }
  KEENER_INDEPENDENT
  for (int64_t x = 0; x < count; ++x) {
    const auto block_sum = [&](const float* columns) {
      float sum = columns[x];
      KEENER_UNROLL
      for (int offset = 1; offset < side; ++offset) sum += columns[x + offset];
      return sum;
    };
    const float xx = block_sum(moments.xx);
    const float xy = block_sum(moments.xy);
    const float yy = block_sum(moments.yy);
    const float trace = xx + yy;
    scores[x] = (xx * yy - xy * xy - sensitivity * (trace * trace)) * scale;
  }
}

constexpr HarrisLoops harris_loops{{harris_gradients<1>, harris_gradients<2>, harris_gradients<3>},
                                   {harris_scores<1>, harris_scores<2>, harris_scores<3>}};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(HarrisLoops, harris_loops)
