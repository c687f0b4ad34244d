#include "devices/vta/compiler/packing.h"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"
#include "base/copy.h"
#include "ops/elements.h"
#include "ops/quantized_linear.h"

namespace keener::vta {
namespace {

constexpr int64_t block_bytes = facts_of(Buffer::weights).bytes;

/// One number or one for each channel, or `otherwise` if the input is absent.
std::vector<double> for_channels(Constants constants, std::size_t input, int64_t channels,
                                 double otherwise) {
  const bool is_given = input < constants.size() && constants[input];
  std::vector<double> list =
      is_given ? widen<double>(constants[input]->load()) : std::vector{otherwise};
  list.resize(channels, list.front());
  return list;
}

/// A product's weights less their zero points, by output channel, input of its group, and tap.
std::vector<std::int16_t> centred_weights(const Layer& layer, const Workload& workload,
                                          Constants constants) {
  Layout layout = workload.inputs[QuantizedInput::weights].layout;
  if (workload.op == "QuantizedMatMul") layout = layout.permuted(AxisOrder{1, 0});
  const Tensor words = converted(
      gather_elements(constants[QuantizedInput::weights]->load(), layout), DataType::int16);
  const std::span<const std::int16_t> given = words.values<std::int16_t>();
  std::vector<std::int16_t> weights(given.begin(), given.end());
  auto next = weights.begin();
  for (const double zero :
       for_channels(constants, QuantizedInput::weight_zeros, layer.output_channels, 0)) {
    for (const auto end = next + std::ssize(weights) / layer.output_channels; next != end; ++next) {
      *next = static_cast<std::int16_t>(*next - static_cast<int>(zero));
    }
  }
  return weights;
}

void place_weights(const Layer& layer, std::span<const std::int16_t> weights, Packed& packed) {
  const auto [least, most] = std::ranges::minmax(weights);
  packed.terms = std::max({ceil_div(least, INT8_MIN), ceil_div(most, INT8_MAX), int64_t{1}});
  const int64_t term_bytes = layer.depth * block_bytes;
  const int64_t terms_of_block = layer.taps() * packed.terms;
  packed.bytes.resize(layer.output_blocks() * terms_of_block * term_bytes);

  const int64_t inputs_per_group = layer.input_channels / layer.groups;
  const std::int16_t* next = weights.data();
  for (int64_t output = 0; output < layer.output_channels; ++output) {
    const int64_t block = output / lanes;
    const int64_t first = output / (layer.output_channels / layer.groups) * inputs_per_group -
                          layer.first_inputs[block] * lanes;
    for (int64_t input = first; input < first + inputs_per_group; ++input) {
      int64_t at = block * terms_of_block * term_bytes + input / lanes * block_bytes +
                   output % lanes * lanes + input % lanes;
      for (int64_t tap = 0; tap < layer.taps(); ++tap) {
        int rest = *next++;
        for (int64_t term = 0; term < packed.terms; ++term, at += term_bytes) {
          const int part = std::clamp(rest, INT8_MIN, INT8_MAX);
          packed.bytes[at] = static_cast<uint8_t>(part);
          rest -= part;
        }
      }
    }
  }
}

/// The furthest that an input can be from its zero point.
int64_t widest_input(int zero) { return std::max(zero - INT8_MIN, INT8_MAX - zero); }

// These return the byte that stands around an image.

int pack_product(const Layer& layer, const Workload& workload, Constants constants,
                 Packed& packed) {
  const std::vector<std::int16_t> weights = centred_weights(layer, workload, constants);
  place_weights(layer, weights, packed);

  const int64_t channels = layer.output_channels;
  const int zero = signed_zero(
      {.zero = static_cast<int>(for_channels(constants, QuantizedInput::data_zero, 1, 0).front()),
       .is_signed = workload.inputs[QuantizedInput::data].type == DataType::int8});
  const std::vector<double> scales = for_channels(constants, QuantizedInput::scales, channels, 1);
  const std::vector<double> biases = for_channels(constants, QuantizedInput::bias, channels, 0);
  std::vector<SumMeaning> sums;
  const int64_t each = std::ssize(weights) / channels;
  for (int64_t channel = 0; channel < channels; ++channel) {
    SumMeaning& sum = sums.emplace_back(0, scales[channel], biases[channel]);
    for (const int64_t weight : std::span(weights).subspan(channel * each, each)) {
      sum.offset -= zero * weight;
      sum.reach += widest_input(zero) * std::abs(weight);
    }
    packed.finish.start.push_back(static_cast<std::int32_t>(sum.offset));
  }
  if (layer.ending) packed.finish = finish_sums(sums, *layer.ending);
  return zero;
}

int pack_average(const Layer& layer, const Coding& input, const Ending& ending, Packed& packed) {
  packed.bytes.resize(block_bytes);
  for (int64_t lane = 0; lane < lanes; ++lane) packed.bytes[lane * lanes + lane] = 1;
  const int zero = signed_zero(input);
  const SumMeaning sum{.offset = -zero * layer.taps(),
                       .scale = input.scale / static_cast<double>(layer.taps()),
                       .reach = widest_input(zero) * layer.taps()};
  packed.finish = finish_sums(std::vector(layer.output_channels, sum), ending);
  return zero;
}

int pack_kind(const Layer& layer, const Workload& workload, Constants constants, Packed& packed) {
  if (layer.kind == Layer::Kind::product) return pack_product(layer, workload, constants, packed);
  if (!layer.ending) {
    packed.finish.start.assign(layer.output_channels, INT8_MIN);
    return INT8_MIN;
  }
  const Coding input = Codings::of_input(workload.attributes, 0).value_or(Coding());
  if (layer.kind == Layer::Kind::average) return pack_average(layer, input, *layer.ending, packed);
  packed.finish = finish_bytes(input, layer.output_channels, *layer.ending);
  return 0;
}

}  // namespace

Packed pack(const Layer& layer, const Workload& workload, Constants constants) {
  Packed packed;
  const int border = pack_kind(layer, workload, constants, packed);
  std::vector<uint8_t>& bytes = packed.bytes;
  constexpr int64_t row_bytes = facts_of(Buffer::accumulators).bytes;
  const auto append = [&](const Channels& values) {
    const std::size_t start = bytes.size();
    bytes.resize(start + layer.output_blocks() * row_bytes);
    std::memcpy(&bytes[start], values.data(), std::span(values).size_bytes());
  };
  packed.start_row = std::ssize(bytes) / row_bytes;
  append(packed.finish.start);
  std::ranges::for_each(packed.finish.constants, append);
  packed.border_row = std::ssize(bytes) / lanes;
  bytes.insert(bytes.end(), lanes, static_cast<uint8_t>(border));
  return packed;
}

}  // namespace keener::vta
