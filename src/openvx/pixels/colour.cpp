#include "openvx/pixels/colour.h"

#include "openvx/pixels/common.h"

namespace keener::kernels::KEENER_ISA {
namespace {

using Sources = vx::ColourLoops::Sources;
using Targets = vx::ColourLoops::Targets;

template <int step>
void gather(const uint8_t* source, int64_t count, uint8_t* __restrict target) {
  for (int64_t x = 0; x < count; ++x) target[x] = source[step * x];
}

/// Four pixels are three cells of 32 bits. Those take far fewer shuffles to pull apart than bytes
/// do, and shifts do the rest.
void split(const uint8_t* source, int64_t count, Targets rgb) {
  uint8_t* const targets[]{rgb[0], rgb[1], rgb[2]};
  const int64_t groups = count / 4;
  KEENER_INDEPENDENT
  for (int64_t group = 0; group < groups; ++group) {
    KEENER_UNROLL
    for (int channel = 0; channel < 3; ++channel) {
      uint32_t four = 0;
      KEENER_UNROLL
      for (int pixel = 0; pixel < 4; ++pixel) {
        const int byte = 3 * pixel + channel;
        const auto cell = load_as<uint32_t>(source + 12 * group + byte / 4 * 4);
        const int shift = 8 * (pixel - byte % 4);
        four |= (shift >= 0 ? cell << shift : cell >> -shift) & 0xFFU << 8 * pixel;
      }
      store_as(targets[channel] + 4 * group, four);
    }
  }
  for (int64_t x = 4 * groups; x < count; ++x) {
    for (int channel = 0; channel < 3; ++channel) targets[channel][x] = source[3 * x + channel];
  }
}

template <int step>
void merge(Sources channels, int64_t count, uint8_t* __restrict target) {
  const uint8_t* rows[step];
  for (int channel = 0; channel < step; ++channel) rows[channel] = channels[channel];
  for (int64_t x = 0; x < count; ++x) {
    KEENER_UNROLL
    for (int channel = 0; channel < step; ++channel) target[step * x + channel] = rows[channel][x];
  }
}

void average(Sources rows, bool is_halved, int64_t count, uint8_t* __restrict target) {
  const uint8_t* const upper = rows[0];
  const uint8_t* const lower = rows[1];
  if (is_halved) {
    for (int64_t x = 0; x < count; ++x) target[x] = sum_of_pairs(upper + 2 * x, lower + 2 * x) >> 2;
  } else {
    for (int64_t x = 0; x < count; ++x) target[x] = (upper[x] + lower[x]) >> 1;
  }
}

/// `value`, with this many bits after the point.
template <typename Word>
Word fixed(float value, int bits) {
  return static_cast<Word>(__builtin_rintf(value * static_cast<float>(1 << bits)));
}

// Both directions work in 16 bits, with 6 or 8 of them after the point.

void to_yuv(Sources rgb, vx::LumaWeights weights, int64_t count, Targets yuv) {
  const float green = 1 - weights.red - weights.blue;
  const auto share = [](float weight) { return fixed<uint16_t>(weight, 16); };
  const uint16_t y_of[]{share(weights.red), share(green), share(weights.blue)};
  const uint16_t u_of[]{share(weights.red / (2 - 2 * weights.blue)),
                        share(green / (2 - 2 * weights.blue))};
  const uint16_t v_of[]{share(weights.blue / (2 - 2 * weights.red)),
                        share(green / (2 - 2 * weights.red))};
  const uint8_t* const sources[]{rgb[0], rgb[1], rgb[2]};
  uint8_t* const targets[]{yuv[0], yuv[1], yuv[2]};
  // Just under a half, so that the bluest blue is 255 and not 256.
  constexpr uint16_t half = 127;
  constexpr uint16_t middle = (128 << 8) + half;
  KEENER_INDEPENDENT
  for (int64_t x = 0; x < count; ++x) {
    const uint16_t r = sources[0][x] << 8;
    const uint16_t g = sources[1][x] << 8;
    const uint16_t b = sources[2][x] << 8;
    const uint16_t y =
        half + high_product(r, y_of[0]) + high_product(g, y_of[1]) + high_product(b, y_of[2]);
    const uint16_t u = middle + (b >> 1) - high_product(r, u_of[0]) - high_product(g, u_of[1]);
    const uint16_t v = middle + (r >> 1) - high_product(b, v_of[0]) - high_product(g, v_of[1]);
    targets[0][x] = y >> 8;
    targets[1][x] = u >> 8;
    targets[2][x] = v >> 8;
  }
}

void to_rgb(Sources yuv, vx::LumaWeights weights, int64_t count, Targets rgb) {
  const float green = 1 - weights.red - weights.blue;
  const auto red_of_v = fixed<int16_t>(2 - 2 * weights.red, 14);
  const auto blue_of_u = fixed<int16_t>(2 - 2 * weights.blue, 14);
  const auto green_of_u = fixed<int16_t>(weights.blue * (2 - 2 * weights.blue) / green, 14);
  const auto green_of_v = fixed<int16_t>(weights.red * (2 - 2 * weights.red) / green, 14);
  const uint8_t* const sources[]{yuv[0], yuv[1], yuv[2]};
  uint8_t* const targets[]{rgb[0], rgb[1], rgb[2]};
  const auto times = [](int16_t left, int16_t right) {
    return static_cast<int16_t>(left * right >> 16);
  };
  const auto pixel = [](int sum) {
    return saturated<uint8_t>(static_cast<int16_t>(static_cast<int16_t>(sum) >> 6));
  };
  KEENER_INDEPENDENT
  for (int64_t x = 0; x < count; ++x) {
    const auto y = static_cast<int16_t>((sources[0][x] << 6) + 32);
    const auto u = static_cast<int16_t>((sources[1][x] << 8) ^ 0x8000);
    const auto v = static_cast<int16_t>((sources[2][x] << 8) ^ 0x8000);
    targets[0][x] = pixel(y + times(v, red_of_v));
    targets[1][x] = pixel(y - times(u, green_of_u) - times(v, green_of_v));
    targets[2][x] = pixel(y + times(u, blue_of_u));
  }
}

void on_line(const uint8_t* source, vx::ColourLoops::Line line, int64_t count, int64_t step,
             float* __restrict target) {
  for (int64_t x = 0; x < count; ++x) {
    target[step * x] = static_cast<float>(source[x]) * line.slope + line.offset;
  }
}

constexpr vx::ColourLoops colour_loops{
    .gather = {nullptr, gather<1>, gather<2>, gather<3>, gather<4>},
    .split = split,
    .merge = {nullptr, merge<1>, merge<2>, merge<3>, merge<4>},
    .average = average,
    .to_yuv = to_yuv,
    .to_rgb = to_rgb,
    .to_floats = on_line};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(ColourLoops, colour_loops)
