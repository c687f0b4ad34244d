// From bytes to the floats that they stand for, and back. Nothing here is fused or approximated, so
// every set gives the same bits.
#pragma once

#include "kernels/entries.h"

namespace keener::kernels::KEENER_ISA {

/// A float between 2^23 and 2^24 has no fraction, so adding this rounds to even, and leaves the
/// integer in the low bits.
inline constexpr float rounder = 0x1.8p23F;

/// Unlike `clamp`, it turns NaN into `low`.
inline Vec saturate(Vec value, float low, float high) {
#ifdef KEENER_HAS_PACKING
  return minimum(splat(high), maximum(value, splat(low)));
#else
  return minimum(splat(high), value > low ? value : splat(low));
#endif
}

inline float saturate(float value, float low, float high) {
  return value > low ? (value < high ? value : high) : low;
}

class Decoder {
 public:
  explicit Decoder(const Coding& coding)
      : flip_(coding.is_signed ? 0x80 : 0), zero_(coding.zero + flip_), scale_(coding.scale) {}

  /// From 0 to 255, in the order of their values.
  [[nodiscard]] Bits levels(const uint8_t* source, auto part) const {
    return load_bytes(source, part) ^ flip_;
  }
  [[nodiscard]] Bits centred(const uint8_t* source, auto part) const {
    return levels(source, part) - zero_;
  }
  [[nodiscard]] Vec values(const uint8_t* source, auto part) const {
    return to_floats(centred(source, part)) * scale_;
  }

 private:
  uint32_t flip_;
  uint32_t zero_;
  float scale_;
};

template <int first, int... lane>
void store_lanes(uint8_t* target, Bits value, std::integer_sequence<int, lane...> /*lanes*/) {
  const auto part = __builtin_shufflevector(value, value, (first + lane)...);
  __builtin_memcpy(target + first * sizeof(uint32_t), &part, sizeof(part));
}

template <int count>
void store_quarters(uint8_t* target, Bits value) {
  constexpr int quarter = lanes / 4;
  constexpr int at_once = count == 3 ? 2 : count;
  store_lanes<0>(target, value, std::make_integer_sequence<int, at_once * quarter>{});
  if (count == 3)
    store_lanes<2 * quarter>(target, value, std::make_integer_sequence<int, quarter>{});
}

/// For floats that are in units of the coding's scale.
class Encoder {
 public:
  explicit Encoder(const Coding& coding)
      : zero_(coding.zero),
        lowest_(coding.is_signed ? -128 : 0),
        low_(static_cast<float>(lowest_ - zero_)),
        high_(low_ + 255) {}

  /// Does a clamp that comes first at no cost.
  void narrow_to(float low, float high) {
    const float new_low = saturate(low, low_, high_);
    high_ = saturate(high, low_, high_);
    low_ = new_low;
  }

  void encode(uint8_t* target, Vec value, auto part) const {
    const Bits rounded = __builtin_bit_cast(Bits, saturate(value, low_, high_) + rounder);
    store_bytes(target, rounded + static_cast<uint32_t>(zero_), part);
  }

  /// Up to four adjacent vectors, or the tail of one.
  template <int count, typename Part>
  void encode(uint8_t* target, const Vec (&values)[count], Part part) const {
#ifdef KEENER_HAS_PACKING
    if constexpr (__is_same(Part, Whole)) return store_packed(target, values);
#endif
    KEENER_UNROLL
    for (int i = 0; i < count; ++i) encode(target + i * lanes, values[i], part);
  }

#ifdef KEENER_HAS_PACKING
  /// Whether saturating to an unsigned byte is all that it does, as after most Relus.
  [[nodiscard]] bool only_saturates() const {
    return zero_ == 0 && lowest_ == 0 && low_ < 0.5F && high_ > 254.5F;
  }
  /// For such an encoder, and values below 2^31.
  template <int count>
  static void saturate_only(uint8_t* target, const Vec (&values)[count]) {
    store_quarters<count>(target, pack_words(round_to_words(values[0], values[1 % count]),
                                             round_to_words(values[2 % count], values[3 % count])));
  }
#endif

 private:
#ifdef KEENER_HAS_PACKING
  /// It takes half the instructions to narrow them together, and to finish with their bytes.
  template <int count>
  void store_packed(uint8_t* target, const Vec (&values)[count]) const {
    using Bytes = uint8_t __attribute__((vector_size(sizeof(Bits))));
    const auto capped = [&](int i) { return minimum(splat(high_), values[i % count]); };
    const int zero_level = zero_ - lowest_;
    const auto words = [&](int i) {
      return raise_words(round_to_words(capped(i), capped(i + 1)), zero_level);
    };
    const Bytes levels = __builtin_bit_cast(Bytes, pack_words(words(0), words(2)));
    const Bytes least =
        static_cast<uint8_t>(static_cast<int>(low_ + rounder - rounder) + zero_level) - Bytes{};
    const Bytes bytes = (levels > least ? levels : least) ^ static_cast<uint8_t>(lowest_);
    store_quarters<count>(target, __builtin_bit_cast(Bits, bytes));
  }
#endif

  int zero_;
  int lowest_;
  float low_;
  float high_;
};

}  // namespace keener::kernels::KEENER_ISA
