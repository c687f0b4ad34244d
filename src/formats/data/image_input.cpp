#include "formats/data/image_input.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/copy.h"
#include "base/error.h"
#include "base/layout.h"
#include "formats/data/image.h"
#include "formats/data/resample.h"
#include "ops/elements.h"

namespace keener {
namespace {

constexpr int64_t imagenet_crop = 224;
constexpr int64_t imagenet_resize = 256;
constexpr std::array<float, rgb_channels> imagenet_mean{0.485F, 0.456F, 0.406F};
constexpr std::array<float, rgb_channels> imagenet_deviation{0.229F, 0.224F, 0.225F};

/// ITU-R BT.601's shares of red, green and blue in grey, out of 2^16.
constexpr std::array<int, rgb_channels> luma_weights{19595, 38470, 7471};
constexpr int luma_bits = 16;

/// How a model wants its image.
struct Form {
  bool has_batch = true;
  bool channels_last = false;
  int64_t channels = rgb_channels;
  std::optional<int64_t> height;
  std::optional<int64_t> width;
};

bool counts_channels(const Dimension& axis) { return axis.size == 1 || axis.size == rgb_channels; }

Form form_of(const TensorSpec& input) {
  if (!input.shape) return {};
  std::span<const Dimension> axes = *input.shape;
  if (axes.size() != 3 && axes.size() != 4) {
    fail(ErrorKind::invalid_input, "input '{}' has {} axes, but an image needs 3 or 4", input.name,
         axes.size());
  }
  Form form{.has_batch = axes.size() == 4};
  if (const int64_t batch = form.has_batch ? axes[0].size.value_or(1) : 1; batch != 1) {
    fail(ErrorKind::invalid_input, "input '{}' takes {} images at once; give them in a .npy file",
         input.name, batch);
  }
  axes = axes.last(3);
  form.channels_last = !counts_channels(axes.front()) && counts_channels(axes.back());
  form.channels = (form.channels_last ? axes.back() : axes.front()).size.value_or(rgb_channels);
  if (form.channels != 1 && form.channels != rgb_channels) {
    fail(ErrorKind::invalid_input, "input '{}' has no axis of 1 or 3 channels for an image",
         input.name);
  }
  axes = form.channels_last ? axes.first(2) : axes.last(2);
  form.height = axes[0].size;
  form.width = axes[1].size;
  return form;
}

Tensor to_grey(const Tensor& image) {
  Tensor grey(DataType::uint8, {image.shape()[0], image.shape()[1], 1});
  const std::uint8_t* next = image.values<std::uint8_t>().data();
  for (std::uint8_t& level : grey.values<std::uint8_t>()) {
    int sum = 1 << (luma_bits - 1);
    for (const int weight : luma_weights) sum += weight * *next++;
    level = static_cast<std::uint8_t>(sum >> luma_bits);
  }
  return grey;
}

Tensor stretched(const Tensor& image, const Form& form) {
  const int64_t height = form.height.value_or(image.shape()[0]);
  const int64_t width = form.width.value_or(image.shape()[1]);
  return resample(image, {height, {0, height}}, {width, {0, width}});
}

/// Halves round to even, as in torchvision.
AxisResize centred(int64_t size, int64_t kept) {
  const int64_t begin = std::llrint(static_cast<double>(size - kept) / 2);
  return {size, {begin, begin + kept}};
}

Tensor centre_cropped(const Tensor& image, const Form& form) {
  const int64_t height = form.height.value_or(imagenet_crop);
  const int64_t width = form.width.value_or(imagenet_crop);
  const int64_t least_height = checked_multiply(height, imagenet_resize) / imagenet_crop;
  const int64_t least_width = checked_multiply(width, imagenet_resize) / imagenet_crop;
  // Keeping the proportions, one side meets its least size and the other passes its own.
  const int64_t image_height = image.shape()[0];
  const int64_t image_width = image.shape()[1];
  const int64_t tall = checked_multiply(least_width, image_height) / image_width;
  const int64_t wide = checked_multiply(least_height, image_width) / image_height;
  return resample(image, centred(std::max(least_height, tall), height),
                  centred(std::max(least_width, wide), width));
}

Tensor to_floats(const Tensor& image, DataType type, Preprocess preprocess) {
  const std::span<const std::uint8_t> levels = image.values<std::uint8_t>();
  Tensor floats(DataType::float32, image.shape());
  const std::span<float> values = floats.values<float>();
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = static_cast<float>(levels[index]) / UINT8_MAX;
    if (preprocess == Preprocess::none) continue;
    const std::size_t channel = index % rgb_channels;
    values[index] = (values[index] - imagenet_mean[channel]) / imagenet_deviation[channel];
  }
  return converted(floats, type);
}

}  // namespace

Tensor image_to_input(const Tensor& image, const TensorSpec& input, Preprocess preprocess) {
  if (input.type != DataType::uint8 && !is_float(input.type)) {
    fail(ErrorKind::invalid_input, "input '{}' takes {}, but an image gives floats or uint8",
         input.name, name_of(input.type));
  }
  const Form form = form_of(input);
  if (preprocess == Preprocess::imagenet && form.channels != rgb_channels) {
    fail(ErrorKind::invalid_input, "input '{}' has 1 channel, but ImageNet preprocessing needs 3",
         input.name);
  }

  Tensor result = form.channels == 1 ? to_grey(image) : image;
  result = preprocess == Preprocess::none ? stretched(result, form) : centre_cropped(result, form);
  if (input.type != DataType::uint8) result = to_floats(result, input.type, preprocess);
  if (!form.channels_last) {
    result = gather_elements(result, Layout::dense(result.shape()).permuted(AxisOrder{2, 0, 1}));
  }
  Shape shape = result.shape();
  if (form.has_batch) shape.insert(shape.begin(), 1);
  return result.reshaped(shape);
}

}  // namespace keener
