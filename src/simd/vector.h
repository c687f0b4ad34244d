// The vector layer. KEENER_ISA names the instruction set that this translation unit is built for,
// and is the namespace of all its code: the linker must never swap one set's copy of an inline
// function for another's. For the same reason, kernels use no functions of the standard library.
//
// Each set's header gives:
//   lanes, registers       floats in a Vec, and vector registers in the CPU
//   Vec                    a GNU vector type, so that arithmetic, comparison and ?: just work
//   Tail(count)            the first `count` lanes, from 1 to `lanes`
//   load, store with Tail  touch those lanes alone; the others load as zero
//   multiply_add(a, b, c)  a * b + c, fused where the CPU can
//   minimum, maximum       NaN if the second argument is
//   square_root
//   permute(v, indices)    lane i of the result is lane indices[i] of v
//   load_halves, store_halves  a Vec as float16, in every set but the portable one
//   Bits                   as many unsigned 32-bit lanes
//   load_bytes             a byte into each lane
//   store_bytes            each lane's low byte
//   store_words            lanes that fit 16 signed bits, as those
//   dot_words(sums, a, b)  see kernels/narrow.h; `a` is the same in every lane
// and, if it defines
//   KEENER_HAS_SCALING     two instructions that make 2^x a fifth faster
//   KEENER_HAS_BYTE_TAILS  load_bytes and store_bytes with a Tail
//   KEENER_HAS_PACKING     round_to_words (two Vecs below 2^31; NaN becomes the lowest),
//                          raise_words, and pack_words (to unsigned bytes), which all saturate.
//                          Such a set's maximum is its second argument if the first is NaN.
//   KEENER_HAS_BYTE_DOT    dot_bytes, and `byte_dot` to describe it
//   KEENER_HAS_BFLOATS     dot_bfloats and store_bfloats
#pragma once

#include <cstdint>
#include <utility>

#if defined(KEENER_PORTABLE)
#include "simd/portable.h"
#elif defined(__AVX512F__)
#include "simd/avx512.h"
#elif defined(__AVX2__)
#include "simd/avx2.h"
#else
#include "simd/neon.h"
#endif

// An array of vectors stays in registers only if every index into it is a constant.
#define KEENER_UNROLL _Pragma("GCC unroll 32")

namespace keener::kernels::KEENER_ISA {

using std::int64_t;

using LaneIndices = std::make_integer_sequence<int, lanes>;

inline int64_t lesser(int64_t left, int64_t right) { return left < right ? left : right; }
inline int64_t greater(int64_t left, int64_t right) { return left > right ? left : right; }

/// Clang heeds the attribute only here, after the name.
using Unaligned [[gnu::aligned(alignof(float))]] = Vec;
static_assert(alignof(Unaligned) == alignof(float));

inline Vec load(const float* source, Whole /*all*/ = {}) {
  return *reinterpret_cast<const Unaligned*>(source);
}

inline void store(float* target, Vec value, Whole /*all*/ = {}) {
  *reinterpret_cast<Unaligned*>(target) = value;
}

inline Bits load_cells(const std::uint32_t* source) {
  Bits value;
  __builtin_memcpy(&value, source, sizeof(value));
  return value;
}

inline void store_cells(std::uint32_t* target, Bits value) {
  __builtin_memcpy(target, &value, sizeof(value));
}

#ifndef KEENER_HAS_BYTE_TAILS
inline Bits load_bytes(const std::uint8_t* source, Tail tail) {
  std::uint8_t all[lanes]{};
  __builtin_memcpy(all, source, tail.count);
  return load_bytes(all, Whole{});
}

inline void store_bytes(std::uint8_t* target, Bits value, Tail tail) {
  std::uint8_t all[lanes];
  store_bytes(all, value, Whole{});
  __builtin_memcpy(target, all, tail.count);
}
#endif

/// From lanes that are taken as signed.
inline Vec to_floats(Bits value) {
  using Signed = std::int32_t __attribute__((vector_size(sizeof(Bits))));
  return __builtin_convertvector(__builtin_bit_cast(Signed, value), Vec);
}

/// Subtracting zero changes no value, not even -0, and so compiles to a broadcast.
inline Vec splat(float value) { return value - Vec{}; }

inline Vec absolute(Vec value) {
  return __builtin_bit_cast(Vec, __builtin_bit_cast(Bits, value) & 0x7fffffffU);
}

inline Vec clamp(Vec value, float low, float high) {
  return minimum(splat(high), maximum(splat(low), value));
}

inline auto is_nan(Vec value) { return value != value; }  // NOLINT(misc-redundant-expression)

/// The larger, or NaN if either is.
inline Vec maximum_or_nan(Vec left, Vec right) {
  return is_nan(left) ? left : maximum(left, right);
}
inline Vec minimum_or_nan(Vec left, Vec right) {
  return is_nan(left) ? left : minimum(left, right);
}

/// Puts `filler` in the lanes that `part` leaves out.
inline Vec fill_outside(Vec value, Whole /*part*/, float /*filler*/) { return value; }
inline Vec fill_outside(Vec value, Tail part, float filler) {
  constexpr Vec lane = []<int... index>(std::integer_sequence<int, index...>) {
    return Vec{static_cast<float>(index)...};
  }(LaneIndices{});
  return lane < static_cast<float>(part.count) ? value : splat(filler);
}

/// Calls `visit(index, part)` for each vector of `count` floats, with a Whole or a Tail.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_vector(int64_t count, const Visit& visit) {
  int64_t index = 0;
  for (; index + lanes <= count; index += lanes) visit(index, Whole{});
  if (index < count) visit(index, Tail(count - index));
}

template <int distance, int... lane>
Vec swap_lanes(Vec value, std::integer_sequence<int, lane...> /*lanes*/) {
  return __builtin_shufflevector(value, value, (lane ^ distance)...);
}

/// Combines all the lanes, and leaves the result in each.
template <int distance = lanes / 2, typename Combine>
Vec across_lanes(Vec value, const Combine& combine) {
  value = combine(value, swap_lanes<distance>(value, LaneIndices{}));
  if constexpr (distance > 1) value = across_lanes<distance / 2>(value, combine);
  return value;
}

inline Vec sum_of_lanes(Vec value) {
  return across_lanes(value, [](Vec left, Vec right) { return left + right; });
}

template <int first, int... lane>
Vec interleave(Vec even, Vec odd, std::integer_sequence<int, lane...> /*lanes*/) {
  return __builtin_shufflevector(even, odd, (first + lane / 2 + lane % 2 * lanes)...);
}

/// Transposes a square in registers. Each round of interleaving rotates the bits of an element's
/// (row, lane) index by one, so log2(lanes) rounds swap the two.
[[gnu::always_inline]] inline void transpose_square(Vec (&rows)[lanes]) {
  KEENER_UNROLL
  for (int round = 1; round < lanes; round *= 2) {
    Vec mixed[lanes];
    KEENER_UNROLL
    for (int row = 0; row < lanes / 2; ++row) {
      mixed[2 * row] = interleave<0>(rows[row], rows[row + lanes / 2], LaneIndices{});
      mixed[2 * row + 1] = interleave<lanes / 2>(rows[row], rows[row + lanes / 2], LaneIndices{});
    }
    KEENER_UNROLL
    for (int row = 0; row < lanes; ++row) rows[row] = mixed[row];
  }
}

/// Hides where a number or pointer came from. Otherwise g++ precomputes every address and test of
/// an unrolled loop, runs out of registers for them, and spends the loop fetching them back.
template <typename Scalar>
Scalar opaque(Scalar value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// Loads once a vector that is used several times. On x86, g++ would load it again for each use.
template <typename Vector>
Vector in_register(Vector value) {
#if defined(__x86_64__)
  asm("" : "+v"(value));
#endif
  return value;
}

/// sum += a * b, in the sum's own register. Where a and b are temporaries, g++ would overwrite one
/// of them and then move the result back.
inline void add_product(Vec& sum, Vec a, Vec b) {
#if defined(__FMA__) && !defined(KEENER_PORTABLE)
  asm("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#else
  sum = multiply_add(a, b, sum);
#endif
}

inline constexpr int64_t line_bytes = 64;
inline constexpr int64_t line_floats = line_bytes / sizeof(float);

/// Asks for a line in the second cache. Any address will do, so it is a number and not a pointer.
inline void prefetch(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(*-int-to-ptr)
}

}  // namespace keener::kernels::KEENER_ISA
