// The taps of Gaussian and Sobel filters, for loops that are compiled once per instruction set.
#pragma once

#include "openvx/pixels/common.h"

namespace keener::kernels::KEENER_ISA {

/// A loop's own copy of its row pointers, which its stores then cannot be suspected of changing.
template <typename T, int radius>
class RowsAround {
 public:
  explicit RowsAround(const T* const* rows) {
    for (int index = 0; index <= 2 * radius; ++index) rows_[index] = rows[index];
  }

  /// From -radius to radius.
  const T* operator[](int offset) const { return rows_[radius + offset]; }

 private:
  const T* rows_[2 * radius + 1];
};

/// Of `at(offset)` from -radius to radius. The weights add up to 4^radius.
template <int radius, typename Sum, typename At>
[[gnu::always_inline]] inline Sum binomial_sum(const At& at) {
  const auto pair = [&](int offset) -> Sum { return at(-offset) + at(offset); };
  if constexpr (radius == 0) return at(0);
  if constexpr (radius == 1) return 2 * at(0) + pair(1);
  if constexpr (radius == 2) return 6 * at(0) + 4 * pair(1) + pair(2);
  if constexpr (radius == 3) return 20 * at(0) + 15 * pair(1) + 6 * pair(2) + pair(3);
}

/// Sobel's derivative, which is a central difference of a binomial sum.
template <int radius, typename Sum, typename At>
[[gnu::always_inline]] inline Sum binomial_slope(const At& at) {
  const auto rise = [&](int offset) -> Sum { return at(offset) - at(-offset); };
  if constexpr (radius == 1) return rise(1);
  if constexpr (radius == 2) return 2 * rise(1) + rise(2);
  if constexpr (radius == 3) return 5 * rise(1) + 4 * rise(2) + rise(3);
}

}  // namespace keener::kernels::KEENER_ISA
