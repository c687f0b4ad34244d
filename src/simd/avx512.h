// AVX-512 F, BW, DQ and VL, with or without VNNI and BF16. See vector.h.
#pragma once

#include <immintrin.h>

#include <cstdint>

#include "simd/common.h"

namespace keener::kernels::KEENER_ISA {

inline constexpr int lanes = 16;
inline constexpr int registers = 32;
using Vec = float __attribute__((vector_size(64)));
using Bits = std::uint32_t __attribute__((vector_size(64)));

struct Tail {
  explicit Tail(std::int64_t used) : count(used), mask(0xffffU >> (lanes - used)) {}
  std::int64_t count;
  __mmask16 mask;
};

inline Vec load(const float* source, Tail tail) { return _mm512_maskz_loadu_ps(tail.mask, source); }
inline void store(float* target, Vec value, Tail tail) {
  _mm512_mask_storeu_ps(target, tail.mask, value);
}

inline Vec multiply_add(Vec a, Vec b, Vec c) { return _mm512_fmadd_ps(a, b, c); }

// The forms without a mask make g++ 12 warn of an unset value. These compile to the same code.
inline constexpr __mmask16 all_lanes = 0xffff;
inline Vec minimum(Vec a, Vec b) { return _mm512_maskz_min_ps(all_lanes, a, b); }
inline Vec maximum(Vec a, Vec b) { return _mm512_maskz_max_ps(all_lanes, a, b); }
inline Vec square_root(Vec a) { return _mm512_maskz_sqrt_ps(all_lanes, a); }

inline Vec load_halves(const std::uint16_t* source) {
  return _mm512_maskz_cvtph_ps(all_lanes, _mm256_loadu_epi16(source));
}
inline void store_halves(std::uint16_t* target, Vec value) {
  _mm256_storeu_epi16(target, _mm512_maskz_cvtps_ph(all_lanes, value, _MM_FROUND_TO_NEAREST_INT));
}

#define KEENER_HAS_SCALING
/// 0 for an infinity.
inline Vec distance_from_integer(Vec a) {
  return _mm512_maskz_reduce_ps(all_lanes, a, _MM_FROUND_TO_NEAREST_INT);
}
inline Vec scaled_by_power_of_two(Vec a, Vec exponent) {
  return _mm512_maskz_scalef_ps(all_lanes, a, exponent);
}

inline Vec permute(Vec a, Bits indices) {
  return _mm512_maskz_permutexvar_ps(all_lanes, __builtin_bit_cast(__m512i, indices), a);
}

inline __m512i as_integers(Bits a) { return __builtin_bit_cast(__m512i, a); }
inline Bits as_bits(__m512i a) { return __builtin_bit_cast(Bits, a); }

#define KEENER_HAS_BYTE_TAILS
inline Bits load_bytes(const std::uint8_t* source, Whole /*all*/) {
  return as_bits(_mm512_maskz_cvtepu8_epi32(all_lanes, _mm_loadu_epi8(source)));
}
inline Bits load_bytes(const std::uint8_t* source, Tail tail) {
  return as_bits(_mm512_maskz_cvtepu8_epi32(all_lanes, _mm_maskz_loadu_epi8(tail.mask, source)));
}
inline void store_bytes(std::uint8_t* target, Bits value, Whole /*all*/) {
  _mm_storeu_epi8(target, _mm512_maskz_cvtepi32_epi8(all_lanes, as_integers(value)));
}
inline void store_bytes(std::uint8_t* target, Bits value, Tail tail) {
  _mm_mask_storeu_epi8(target, tail.mask,
                       _mm512_maskz_cvtepi32_epi8(all_lanes, as_integers(value)));
}
inline void store_words(std::uint8_t* target, Bits value) {
  _mm256_storeu_epi16(target, _mm512_maskz_cvtepi32_epi16(all_lanes, as_integers(value)));
}

#define KEENER_HAS_PACKING
/// Packing works within each quarter of a vector, so this puts the bytes back in order.
inline Bits pack_words(__m512i first, __m512i second) {
  constexpr Bits order{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return as_bits(_mm512_maskz_permutexvar_epi32(all_lanes, as_integers(order),
                                                _mm512_packus_epi16(first, second)));
}
inline __m512i round_to_words(Vec first, Vec second) {
  return _mm512_packs_epi32(_mm512_maskz_cvtps_epi32(all_lanes, first),
                            _mm512_maskz_cvtps_epi32(all_lanes, second));
}
inline __m512i raise_words(__m512i words, int by) {
  return _mm512_adds_epi16(words, _mm512_set1_epi16(static_cast<std::int16_t>(by)));
}

#define KEENER_HAS_BYTE_DOT
#ifdef __AVX512VNNI__
inline constexpr int word_dot_registers = 0;
inline Bits dot_words(Bits sums, Bits a, Bits b) {
  return as_bits(_mm512_dpwssd_epi32(as_integers(sums), as_integers(a), as_integers(b)));
}
inline constexpr ByteDot byte_dot{};
inline Bits dot_bytes(Bits sums, Bits a, Bits b) {
  return as_bits(_mm512_dpbusd_epi32(as_integers(sums), as_integers(a), as_integers(b)));
}
#else
inline constexpr int word_dot_registers = 1;
inline Bits dot_words(Bits sums, Bits a, Bits b) {
  return sums + as_bits(_mm512_madd_epi16(as_integers(a), as_integers(b)));
}
inline constexpr ByteDot byte_dot{.pairs_saturate = true, .gain = 4.0F / 3, .spare_registers = 2};
inline Bits dot_bytes(Bits sums, Bits a, Bits b) {
  const Bits pairs = as_bits(_mm512_maddubs_epi16(as_integers(a), as_integers(b)));
  return dot_words(sums, pairs, as_bits(_mm512_set1_epi16(1)));
}
#endif

#ifdef __AVX512BF16__
#define KEENER_HAS_BFLOATS
inline void store_bfloats(std::uint8_t* target, Vec value) {
  _mm256_storeu_epi16(target, __builtin_bit_cast(__m256i, _mm512_cvtneps_pbh(value)));
}
inline Bits dot_bfloats(Bits sums, Bits a, Bits b) {
  return __builtin_bit_cast(
      Bits, _mm512_dpbf16_ps(__builtin_bit_cast(__m512, sums), __builtin_bit_cast(__m512bh, a),
                             __builtin_bit_cast(__m512bh, b)));
}
#endif

}  // namespace keener::kernels::KEENER_ISA
