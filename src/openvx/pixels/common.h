// What the loops on pixels share. Most are plain loops, in the narrowest types that hold their
// values, which the compiler turns into the set's vectors and finishes to the last pixel.
#pragma once

#include "openvx/pixels/dispatch.h"
#include "simd/vector.h"

/// Before a loop whose rows do not overlap, where there are too many for the compiler to check.
#if defined(__clang__)
#define KEENER_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define KEENER_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace keener::kernels::KEENER_ISA {

using std::int16_t;
using std::int32_t;
using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

/// For what the compiler does not find by itself.
using Bytes = uint8_t __attribute__((vector_size(sizeof(Vec))));
using SignedBytes = std::int8_t __attribute__((vector_size(sizeof(Vec))));
using Words = uint16_t __attribute__((vector_size(sizeof(Vec))));
using SignedWords = int16_t __attribute__((vector_size(sizeof(Vec))));
inline constexpr int64_t byte_lanes = sizeof(Bytes);

template <typename Vector>
Vector load_as(const void* source) {
  Vector value;
  __builtin_memcpy(&value, source, sizeof(value));
  return value;
}

template <typename Vector>
void store_as(void* target, Vector value) {
  __builtin_memcpy(target, &value, sizeof(value));
}

/// For numbers and vectors alike. NaN gives `right`.
template <typename T>
T least(T left, T right) {
  return left < right ? left : right;
}
template <typename T>
T most(T left, T right) {
  return left > right ? left : right;
}

/// NaN gives `low`.
template <typename T>
T bounded(T value, T low, T high) {
  return least(most(value, low), high);
}

template <typename Narrow, typename Wide>
Narrow saturated(Wide value) {
  constexpr bool is_byte = sizeof(Narrow) == 1;
  return static_cast<Narrow>(bounded<Wide>(value, is_byte ? 0 : -32768, is_byte ? 255 : 32767));
}

/// The upper half of the product, which is one instruction.
inline uint16_t high_product(uint16_t left, uint16_t right) {
  return static_cast<uint16_t>(uint32_t{left} * right >> 16);
}

/// Of two bytes in each of two rows. Read as words, they need no shuffles.
inline uint16_t sum_of_pairs(const uint8_t* upper, const uint8_t* lower) {
  const auto first = load_as<uint16_t>(upper);
  const auto second = load_as<uint16_t>(lower);
  return (first & UINT8_MAX) + (first >> 8) + (second & UINT8_MAX) + (second >> 8);
}

/// Through a table of 256 entries.
inline void map_bytes(const uint8_t* table, const uint8_t* source, int64_t count,
                      uint8_t* __restrict target) {
#pragma GCC unroll 8
  for (int64_t x = 0; x < count; ++x) target[x] = opaque(table[source[x]]);
}

}  // namespace keener::kernels::KEENER_ISA
