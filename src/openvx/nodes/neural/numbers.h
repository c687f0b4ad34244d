// The three number formats of tensors, and how results are rounded and fitted into them.
#pragma once

#include <VX/vx.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>

#include "base/arithmetic.h"

namespace keener::vx::neural {

/// The 8-bit formats are whole numbers, and the 16-bit one is Q7.8.
constexpr vx_int8 fixed_point_of(vx_enum type) { return type == VX_TYPE_INT16 ? 8 : 0; }

/// The item that stands for 1.
template <typename T>
inline constexpr int64_t unit = sizeof(T) == 2 ? 1 << fixed_point_of(VX_TYPE_INT16) : 1;

/// Calls `work` with an item of the given type, which the slots have limited to these three.
template <typename Work>
void with_format(vx_enum type, const Work& work) {
  switch (type) {
    case VX_TYPE_UINT8: return work(vx_uint8{});
    case VX_TYPE_INT8: return work(vx_int8{});
    default: return work(vx_int16{});
  }
}

template <typename T>
double real_of(T item) {
  return static_cast<double>(item) / unit<T>;
}

/// The defaults are for the kernels that leave no choice.
struct Policy {
  vx_enum overflow = VX_CONVERT_POLICY_SATURATE;
  vx_enum rounding = VX_ROUND_POLICY_TO_NEAREST_EVEN;

  template <typename T, std::signed_integral Wide>
  [[nodiscard]] T fit(Wide value) const {
    using Limits = std::numeric_limits<T>;
    if (overflow == VX_CONVERT_POLICY_WRAP) return static_cast<T>(value);
    return static_cast<T>(std::clamp<Wide>(value, Limits::min(), Limits::max()));
  }

  /// For a sum of products of items, which has twice their bits after the point.
  template <typename T>
  [[nodiscard]] T from_products(int64_t sum) const {
    if (unit<T> == 1 || rounding == VX_ROUND_POLICY_TO_ZERO) return fit<T>(sum / unit<T>);
    const int64_t is_odd = floor_div(sum, unit<T>) & 1;
    return fit<T>(floor_div(sum + unit<T> / 2 - 1 + is_odd, unit<T>));
  }

  /// NaN gives zero.
  template <typename T>
  [[nodiscard]] T from_real(double real) const {
    if (std::isnan(real)) return 0;
    // It keeps the conversion defined. Anything larger saturates, or wraps to zero.
    constexpr double largest = 0x1p62;
    const double scaled = std::clamp(real * unit<T>, -largest, largest);
    return fit<T>(rounding == VX_ROUND_POLICY_TO_ZERO ? static_cast<int64_t>(scaled)
                                                      : std::llrint(scaled));
  }
};

}  // namespace keener::vx::neural
