// The step from an image to the input of a network.
#include <cmath>

#include "openvx/nodes/channels.h"
#include "openvx/nodes/kernels.h"

namespace keener::vx {
namespace {

constexpr int means_index = 1;
constexpr int deviations_index = 2;
constexpr int tensor_index = 3;

vx_size channel_count(const Image& image) {
  return image.format().channels.empty() ? 1 : colour_channels;
}

using Sizes = std::array<vx_size, 4>;

Sizes channels_first(const Image& image) {
  return {1, channel_count(image), image.form().height, image.form().width};
}

/// In a model's order or in OpenVX's.
bool has_sizes(const Call& call, const Sizes& sizes) {
  const std::span<const vx_size> given = call.form(tensor_index).sizes();
  return std::ranges::equal(given, sizes) ||
         std::equal(given.rbegin(), given.rend(), sizes.begin(), sizes.end());
}

/// An image of 3x3 pixels fits either way, and is taken to have its channels first.
bool has_channels_last(const Call& call) {
  const auto [batch, channels, height, width] = channels_first(call.image(0));
  return has_sizes(call, {batch, height, width, channels}) &&
         !has_sizes(call, {batch, channels, height, width});
}

float value_for_channel(const Call& call, int index, vx_size channel, float otherwise) {
  if (!call.has(index)) return otherwise;
  const std::span<const float> values = call.get<Array>(index).contents<float>();
  require(channel < values.size(), VX_ERROR_INVALID_VALUE,
          "parameter {} has no value for channel {}", index, channel);
  return values[channel];
}

std::vector<ColourLoops::Line> lines_of(const Call& call) {
  std::vector<ColourLoops::Line> lines;
  for (vx_size channel = 0; channel < channel_count(call.image(0)); ++channel) {
    const float mean = value_for_channel(call, means_index, channel, 0);
    const float deviation = value_for_channel(call, deviations_index, channel, 1);
    lines.push_back({1 / (UINT8_MAX * deviation), -mean / deviation});
    require(std::isfinite(lines.back().slope) && std::isfinite(lines.back().offset),
            VX_ERROR_INVALID_VALUE, "a mean of {} and a deviation of {} give no numbers", mean,
            deviation);
  }
  return lines;
}

}  // namespace

void check_image_to_tensor(const Call& call, Wanted wanted) {
  const Sizes sizes = channels_first(call.image(0));
  if (!has_sizes(call, sizes) && !has_channels_last(call)) {
    wanted[tensor_index] = Form::of_tensor(sizes, VX_TYPE_FLOAT32);
  } else {
    require(!call.form(tensor_index).is_complete() || call.get<Tensor>(tensor_index).is_dense(),
            VX_ERROR_NOT_SUPPORTED,
            "its tensor has gaps. For a view of one image in a batch, give the sizes from the "
            "innermost");
  }
}

RowWork image_to_tensor(const Call& call) {
  const Image& image = call.image(0);
  const int64_t width = image.width();
  const std::vector<ColourLoops::Line> lines = lines_of(call);
  const bool is_interleaved = has_channels_last(call);
  const int64_t pixel_step = is_interleaved ? std::ssize(lines) : 1;
  const int64_t channel_step = is_interleaved ? 1 : image.bounds().area();
  auto* const values = static_cast<float*>(call.get<Tensor>(tensor_index).dense_output());
  const auto run = [=, &format = image.format()](const Band& band) {
    const ChannelAccess source{format, band.views[0], width};
    for (int64_t y = band.rows.begin; y < band.rows.end; ++y) {
      for (int64_t channel = 0; channel < std::ssize(lines); ++channel) {
        const uint8_t* const pixels = format.channels.empty()
                                          ? band.plane(0).row(y)
                                          : source.read(format.channels[channel], y, band.scratch);
        source.loop.to_floats(pixels, lines[channel], width, pixel_step,
                              values + channel * channel_step + y * width * pixel_step);
      }
    }
  };
  return {.run = run, .scratch_bytes = width};
}

}  // namespace keener::vx
