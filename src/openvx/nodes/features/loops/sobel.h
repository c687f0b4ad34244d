// Sobel's filters of any radius, for Canny and Harris.
#pragma once

#include <type_traits>

#include "openvx/nodes/features/loops.h"
#include "openvx/pixels/binomial.h"

namespace keener::kernels::KEENER_ISA {

template <int radius>
class SobelRow {
 public:
  /// Holds |x| + |y|, since each is at most 1020, 12240 or 163200.
  using Slope = std::conditional_t<radius <= 2, int16_t, int32_t>;

  /// The rows start at the filter's left edge.
  SobelRow(const uint8_t* const* rows, int64_t count, vx::SobelColumns columns)
      : sums_(columns.sums + radius), slopes_(columns.slopes + radius) {
    filter_columns(rows, count + 2 * radius, columns.sums, columns.slopes);
  }

  [[nodiscard]] Slope across(int64_t x) const {
    return binomial_slope<radius, Slope>([&](int offset) { return sums_[x + offset]; });
  }
  [[nodiscard]] Slope down(int64_t x) const {
    return binomial_sum<radius, Slope>([&](int offset) { return slopes_[x + offset]; });
  }

 private:
  static void filter_columns(const uint8_t* const* rows, int64_t count, int16_t* sums,
                             int16_t* slopes) {
    const RowsAround<uint8_t, radius> around(rows);
    KEENER_INDEPENDENT
    for (int64_t x = 0; x < count; ++x) {
      const auto at = [&](int y) { return around[y][x]; };
      const auto sum = binomial_sum<radius, int16_t>(at);
      slopes[x] = binomial_slope<radius, int16_t>(at);
      sums[x] = sum;
    }
  }

  const int16_t* sums_;
  const int16_t* slopes_;
};

}  // namespace keener::kernels::KEENER_ISA
