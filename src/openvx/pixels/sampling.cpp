// Each loop here alternates vector arithmetic with plain loads into a small array. Gather
// instructions are no faster than those, and would read bytes past the end of an image.
#include "openvx/pixels/sampling.h"

#include "openvx/pixels/common.h"

namespace keener::kernels::KEENER_ISA {
namespace {

using Sampling = vx::SamplingLoops;
constexpr int64_t most_places = Sampling::most_places;

/// results[i] is the T at `source` + `offsets[i]`.
template <typename T, typename Item>
void fetch(const Item* source, const int32_t* offsets, int64_t count, T* __restrict results) {
  // The compiler's own vectors would spend more on packing the results than on loading them.
#pragma GCC unroll 8
  for (int64_t i = 0; i < count; ++i) results[i] = opaque(load_as<T>(source + offsets[i]));
}

void pick(const uint8_t* row, const Sampling::Columns& columns, uint8_t* target) {
  fetch(row, columns.firsts, columns.count, target);
}

void blend_rows(const uint8_t* const* rows, uint16_t weight, int64_t count,
                uint16_t* __restrict blended) {
  const uint8_t* const upper = rows[0];
  const uint8_t* const lower = rows[1];
  const uint16_t rest = (1 << Sampling::row_weight_bits) - weight;
  for (int64_t x = 0; x < count; ++x) blended[x] = upper[x] * rest + lower[x] * weight;
}

void blend_columns(const uint16_t* blended, const Sampling::Columns& columns,
                   uint8_t* __restrict target) {
  constexpr int bits = Sampling::row_weight_bits + Sampling::column_weight_bits;
  for (int64_t first = 0; first < columns.count; first += most_places) {
    const int64_t count = lesser(most_places, columns.count - first);
    const int32_t* const weights = columns.weights + first;
    uint32_t pairs[most_places];
    fetch(blended, columns.firsts + first, count, pairs);
    for (int64_t i = 0; i < count; ++i) {
      const auto left = static_cast<int32_t>(pairs[i] & UINT16_MAX);
      const auto right = static_cast<int32_t>(pairs[i] >> 16);
      const int32_t sum = (left << Sampling::column_weight_bits) + (right - left) * weights[i];
      target[first + i] = (sum + (1 << (bits - 1))) >> bits;
    }
  }
}

void halve(const uint8_t* const* rows, int64_t count, uint8_t* __restrict target) {
  const uint8_t* const upper = rows[0];
  const uint8_t* const lower = rows[1];
  for (int64_t x = 0; x < count; ++x) {
    target[x] = static_cast<uint16_t>(sum_of_pairs(upper + 2 * x, lower + 2 * x) + 2) >> 2;
  }
}

void add_weighted(const uint8_t* row, float weight, int64_t count, float* __restrict sums) {
  for (int64_t x = 0; x < count; ++x) sums[x] += weight * static_cast<float>(row[x]);
}

template <bool divides>
void follow(const Sampling::Ray& shared, int32_t first_column, Sampling::Places& places) {
  const Sampling::Ray ray = shared;
  const auto count = static_cast<int32_t>(places.count);
  for (int32_t i = 0; i < count; ++i) {
    const auto column = static_cast<float>(first_column + i);
    const float scale = divides ? 1 / (ray.start[2] + ray.step[2] * column) : 1;
    places.x[i] = (ray.start[0] + ray.step[0] * column) * scale;
    places.y[i] = (ray.start[1] + ray.step[1] * column) * scale;
  }
}

void listed(const float* __restrict pairs, Sampling::Places& places) {
  const int64_t count = places.count;
  for (int64_t i = 0; i < count; ++i) {
    places.x[i] = pairs[2 * i];
    places.y[i] = pairs[2 * i + 1];
  }
}

void nearest(const Sampling::Source& shared, const Sampling::Places& places,
             uint8_t* __restrict target) {
  const Sampling::Source source = shared;
  const int64_t count = places.count;
  const float left = static_cast<float>(source.left) - 0.5F;
  const float top = static_cast<float>(source.top) - 0.5F;
  const auto width = static_cast<float>(source.width);
  const auto height = static_cast<float>(source.height);
  int32_t offsets[most_places];
  uint8_t is_inside[most_places];
  for (int64_t i = 0; i < count; ++i) {
    const float x = places.x[i] - left;
    const float y = places.y[i] - top;
    offsets[i] = static_cast<int32_t>(bounded(y, 0.0F, height - 1)) * source.stride +
                 static_cast<int32_t>(bounded(x, 0.0F, width - 1));
    is_inside[i] = (x >= 0) & (x < width) & (y >= 0) & (y < height);
  }
  fetch(source.first, offsets, count, target);
  if (!source.has_constant_border) return;
  for (int64_t i = 0; i < count; ++i) target[i] = is_inside[i] != 0 ? target[i] : source.border;
}

/// Two neighbouring pixels that are both in the image, for a place along one axis. A place beyond
/// them weighs less and less on both, and the rest of its weight is the border's.
struct Axis {
  Axis(int32_t first, int32_t size, bool has_constant_border)
      : origin(static_cast<float>(first)),
        lowest(has_constant_border ? -1 : 0),
        highest(static_cast<float>(has_constant_border ? size : size - 1)),
        last_start(static_cast<float>(most(size - 2, 0))),
        second_share(size > 1 ? 1 : 0) {}

  [[nodiscard]] float inner(float place) const { return bounded(place - origin, lowest, highest); }
  [[nodiscard]] int32_t start(float inner_place) const {
    return static_cast<int32_t>(bounded(inner_place, 0.0F, last_start));
  }
  /// `distance` is from the start.
  [[nodiscard]] float mix(float distance, float first, float second) const {
    const float first_weight = most(1 - __builtin_fabsf(distance), 0.0F);
    const float second_weight = most(second_share - __builtin_fabsf(distance - 1), 0.0F);
    return first * first_weight + second * second_weight;
  }

  float origin;
  float lowest;
  float highest;
  float last_start;
  float second_share;
};

void bilinear(const Sampling::Source& shared, const Sampling::Places& places,
              uint8_t* __restrict target) {
  const Sampling::Source source = shared;
  const int64_t count = places.count;
  const Axis across(source.left, source.width, source.has_constant_border);
  const Axis down(source.top, source.height, source.has_constant_border);
  int32_t offsets[most_places];
  float distances[2][most_places];
  for (int64_t i = 0; i < count; ++i) {
    const float x = across.inner(places.x[i]);
    const float y = down.inner(places.y[i]);
    offsets[i] = down.start(y) * source.stride + across.start(x);
    distances[0][i] = x - static_cast<float>(across.start(x));
    distances[1][i] = y - static_cast<float>(down.start(y));
  }

  const uint8_t* const lower = source.first + (source.height > 1 ? source.stride : 0);
  // The four pixels of each place, from the low byte.
  uint32_t squares[most_places];
  if (source.width > 1) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) {
      squares[i] = opaque(load_as<uint16_t>(source.first + offsets[i]) |
                          uint32_t{load_as<uint16_t>(lower + offsets[i])} << 16);
    }
  } else {
    for (int64_t i = 0; i < count; ++i)
      squares[i] = source.first[offsets[i]] | lower[offsets[i]] << 16;
  }

  const int32_t border = source.border;
  for (int64_t i = 0; i < count; ++i) {
    const auto pixel = [&](int index) {
      return static_cast<float>(static_cast<int32_t>(squares[i] >> 8 * index & UINT8_MAX) - border);
    };
    const float mixed = down.mix(distances[1][i], across.mix(distances[0][i], pixel(0), pixel(1)),
                                 across.mix(distances[0][i], pixel(2), pixel(3)));
    target[i] = static_cast<int32_t>(mixed + (static_cast<float>(border) + 0.5F));
  }
}

constexpr Sampling sampling_loops{.pick = pick,
                                  .blend_rows = blend_rows,
                                  .blend_columns = blend_columns,
                                  .halve = halve,
                                  .add_weighted = add_weighted,
                                  .affine = follow<false>,
                                  .perspective = follow<true>,
                                  .listed = listed,
                                  .nearest = nearest,
                                  .bilinear = bilinear};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(SamplingLoops, sampling_loops)
