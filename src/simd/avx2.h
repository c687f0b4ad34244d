// AVX2 with FMA and F16C, with or without AVX-VNNI. See vector.h.
#pragma once

#include <immintrin.h>

#include <cstdint>

#include "simd/common.h"

namespace keener::kernels::KEENER_ISA {

inline constexpr int lanes = 8;
inline constexpr int registers = 16;
using Vec = float __attribute__((vector_size(32)));
using Bits = std::uint32_t __attribute__((vector_size(32)));

struct Tail {
  explicit Tail(std::int64_t used) : count(used) {}
  std::int64_t count;
};

// Tails move in pieces of 4, 2 and 1. Masked moves would take a register from the tile, are
// microcoded on AMD before Zen 4, and fault beside an unmapped page under emulators.

inline __m128 load_up_to_three(const float* source, std::int64_t count) {
  if (count < 2) return count == 0 ? _mm_setzero_ps() : _mm_load_ss(source);
  const __m128 pair = _mm_castsi128_ps(_mm_loadu_si64(source));
  return count == 2 ? pair : _mm_movelh_ps(pair, _mm_load_ss(source + 2));
}

inline Vec load(const float* source, Tail tail) {
  if (tail.count == lanes) return _mm256_loadu_ps(source);
  if (tail.count < 4) return _mm256_zextps128_ps256(load_up_to_three(source, tail.count));
  return _mm256_set_m128(load_up_to_three(source + 4, tail.count - 4), _mm_loadu_ps(source));
}

inline void store(float* target, Vec value, Tail tail) {
  if (tail.count == lanes) {
    _mm256_storeu_ps(target, value);
    return;
  }
  __m128 rest = _mm256_castps256_ps128(value);
  if ((tail.count & 4) != 0) {
    _mm_storeu_ps(target, rest);
    rest = _mm256_extractf128_ps(value, 1);
    target += 4;
  }
  if ((tail.count & 2) != 0) {
    _mm_storeu_si64(target, _mm_castps_si128(rest));
    rest = _mm_movehl_ps(rest, rest);
    target += 2;
  }
  if ((tail.count & 1) != 0) _mm_store_ss(target, rest);
}

inline Vec load_halves(const std::uint16_t* source) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source)));
}
inline void store_halves(std::uint16_t* target, Vec value) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(target),
                   _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

inline Vec multiply_add(Vec a, Vec b, Vec c) { return _mm256_fmadd_ps(a, b, c); }
inline Vec minimum(Vec a, Vec b) { return _mm256_min_ps(a, b); }
inline Vec maximum(Vec a, Vec b) { return _mm256_max_ps(a, b); }
inline Vec square_root(Vec a) { return _mm256_sqrt_ps(a); }

inline Vec permute(Vec a, Bits indices) {
  return _mm256_permutevar8x32_ps(a, __builtin_bit_cast(__m256i, indices));
}

inline __m256i as_integers(Bits a) { return __builtin_bit_cast(__m256i, a); }
inline Bits as_bits(__m256i a) { return __builtin_bit_cast(Bits, a); }

inline Bits load_bytes(const std::uint8_t* source, Whole /*all*/) {
  return as_bits(_mm256_cvtepu8_epi32(_mm_loadu_si64(source)));
}
inline void store_bytes(std::uint8_t* target, Bits value, Whole /*all*/) {
  const __m256i fours = _mm256_shuffle_epi8(as_integers(value), _mm256_set1_epi32(0x0c080400));
  _mm_storeu_si64(target, _mm_unpacklo_epi32(_mm256_castsi256_si128(fours),
                                             _mm256_extracti128_si256(fours, 1)));
}
inline void store_words(std::uint8_t* target, Bits value) {
  const __m256i all = as_integers(value);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(target),
                   _mm_packs_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1)));
}

#define KEENER_HAS_PACKING
/// Packing works within each half of a vector, so this puts the bytes back in order.
inline Bits pack_words(__m256i first, __m256i second) {
  constexpr Bits order{0, 4, 1, 5, 2, 6, 3, 7};
  return as_bits(
      _mm256_permutevar8x32_epi32(_mm256_packus_epi16(first, second), as_integers(order)));
}
inline __m256i round_to_words(Vec first, Vec second) {
  return _mm256_packs_epi32(_mm256_cvtps_epi32(first), _mm256_cvtps_epi32(second));
}
inline __m256i raise_words(__m256i words, int by) {
  return _mm256_adds_epi16(words, _mm256_set1_epi16(static_cast<std::int16_t>(by)));
}

#define KEENER_HAS_BYTE_DOT
#ifdef __AVXVNNI__
inline constexpr int word_dot_registers = 0;
inline Bits dot_words(Bits sums, Bits a, Bits b) {
  return as_bits(_mm256_dpwssd_avx_epi32(as_integers(sums), as_integers(a), as_integers(b)));
}
inline constexpr ByteDot byte_dot{};
inline Bits dot_bytes(Bits sums, Bits a, Bits b) {
  return as_bits(_mm256_dpbusd_avx_epi32(as_integers(sums), as_integers(a), as_integers(b)));
}
#else
inline constexpr int word_dot_registers = 1;
inline Bits dot_words(Bits sums, Bits a, Bits b) {
  return sums + as_bits(_mm256_madd_epi16(as_integers(a), as_integers(b)));
}
inline constexpr ByteDot byte_dot{.pairs_saturate = true, .gain = 4.0F / 3, .spare_registers = 2};
inline Bits dot_bytes(Bits sums, Bits a, Bits b) {
  const Bits pairs = as_bits(_mm256_maddubs_epi16(as_integers(a), as_integers(b)));
  return dot_words(sums, pairs, as_bits(_mm256_set1_epi16(1)));
}
#endif

}  // namespace keener::kernels::KEENER_ISA
