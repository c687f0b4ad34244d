// References compute in three wide types, so that each is compiled three times and not thirteen:
// double for every floating-point type, uint64_t for itself, and int64_t for the rest.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <span>
#include <type_traits>
#include <vector>

#include "keener/tensor.h"

namespace keener {

using std::int64_t;
using std::uint64_t;

constexpr bool is_float(DataType type) {
  return type == DataType::float32 || type == DataType::float64 || type == DataType::float16 ||
         type == DataType::bfloat16;
}

constexpr bool is_integer(DataType type) {
  return type >= DataType::int8 && type <= DataType::uint64;
}

constexpr bool is_signed_integer(DataType type) {
  return type >= DataType::int8 && type <= DataType::int64;
}

/// Calls `work` with a zero of the wide type for `type`.
template <typename Work>
void with_wide_type(DataType type, const Work& work) {
  if (is_float(type)) return work(double{});
  if (type == DataType::uint64) return work(uint64_t{});
  return work(int64_t{});
}

/// Calls `work` with a zero of the unsigned type as large as `type`, for code that only moves bits.
template <typename Work>
void with_bits_type(DataType type, const Work& work) {
  switch (size_of(type)) {
    case 1: return work(std::uint8_t{});
    case 2: return work(std::uint16_t{});
    case 4: return work(std::uint32_t{});
    default: return work(uint64_t{});
  }
}

// Conversions round to the nearest float. From a float to an integer they truncate and saturate,
// and NaN becomes 0. Between integers they wrap.

/// Fills `values` from the elements at `offset`, `offset + stride`, and so on.
template <typename Wide>
void load_elements(const Tensor& tensor, int64_t offset, int64_t stride, std::span<Wide> values);

/// Sets the elements from `offset` on.
template <typename Wide>
void store_elements(std::span<const Wide> values, Tensor& tensor, int64_t offset);

template <typename Wide>
std::vector<Wide> widen(const Tensor& tensor) {
  std::vector<Wide> values(tensor.size());
  load_elements<Wide>(tensor, 0, 1, values);
  return values;
}

template <typename Wide>
void narrow(const std::vector<Wide>& values, Tensor& tensor) {
  store_elements<Wide>(values, tensor, 0);
}

template <typename Number = int64_t>
Tensor list_of(const std::vector<Number>& numbers) {
  return Tensor::from({std::ssize(numbers)}, numbers);
}

/// Between tensors of one size, which do not overlap.
void convert_elements(const Tensor& input, Tensor& output);

/// The same values in another type. Shares the elements if the type is the same.
Tensor converted(const Tensor& tensor, DataType type);

/// Sets every element to the one of `value`, which has the same type.
void fill_with(const Tensor& value, Tensor& tensor);
void fill_with(double value, Tensor& tensor);

// Arithmetic on wide values. Integers wrap, and NaN wins a comparison.

template <typename Wide>
using Wrapping = std::conditional_t<std::is_integral_v<Wide>, uint64_t, Wide>;

template <typename Wide>
inline constexpr Wide wide_lowest = std::numeric_limits<Wide>::lowest();
template <>
inline constexpr double wide_lowest<double> = -std::numeric_limits<double>::infinity();
template <typename Wide>
inline constexpr Wide wide_highest = std::numeric_limits<Wide>::max();
template <>
inline constexpr double wide_highest<double> = std::numeric_limits<double>::infinity();

inline constexpr auto wide_add = []<typename Wide>(Wide x, Wide y) {
  return static_cast<Wide>(static_cast<Wrapping<Wide>>(x) + static_cast<Wrapping<Wide>>(y));
};
inline constexpr auto wide_subtract = []<typename Wide>(Wide x, Wide y) {
  return static_cast<Wide>(static_cast<Wrapping<Wide>>(x) - static_cast<Wrapping<Wide>>(y));
};
inline constexpr auto wide_multiply = []<typename Wide>(Wide x, Wide y) {
  return static_cast<Wide>(static_cast<Wrapping<Wide>>(x) * static_cast<Wrapping<Wide>>(y));
};
inline constexpr auto wide_negate = []<typename Wide>(Wide x) {
  return static_cast<Wide>(-static_cast<Wrapping<Wide>>(x));
};
inline constexpr auto wide_abs = []<typename Wide>(Wide x) {
  return std::signbit(x) ? wide_negate(x) : x;
};
inline constexpr auto wide_min = [](auto x, auto y) { return y < x || std::isnan(y) ? y : x; };
inline constexpr auto wide_max = [](auto x, auto y) { return y > x || std::isnan(y) ? y : x; };

/// log(exp(x) + exp(y)), without overflow.
inline constexpr auto log_add_exp = [](double x, double y) {
  return x == y ? x + std::numbers::ln2 : wide_max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
};

}  // namespace keener
