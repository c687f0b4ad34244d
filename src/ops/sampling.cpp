#include "ops/sampling.h"

#include <algorithm>
#include <cmath>

#include "ops/cubic.h"
#include "ops/rules.h"

namespace keener {
namespace {

int64_t clamped(double position, int64_t size) {
  return static_cast<int64_t>(std::clamp(position, 0.0, static_cast<double>(size - 1)));
}

}  // namespace

// Two choices are older than ONNX's current Resize. Version 11 had `tf_half_pixel_for_nn`.
// Version 10 rounded down when enlarging and up when shrinking, which is `by_direction` here.
Sampler::Sampler(const Attributes& attributes)
    : filter_(static_cast<Filter>(choice_of(attributes, "mode", {"nearest", "linear", "cubic"}))),
      mapping_(static_cast<Mapping>(
          choice_of(attributes, "coordinate_transformation_mode",
                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                     "asymmetric", "tf_crop_and_resize", "tf_half_pixel_for_nn"}))),
      rounding_(static_cast<Rounding>(
          choice_of(attributes, "nearest_mode",
                    {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "by_direction"}))),
      cubic_coefficient_(attributes.real("cubic_coeff_a", -0.75F)),
      antialias_(attributes.flag("antialias")),
      exclude_outside_(attributes.flag("exclude_outside")) {}

double Sampler::coordinate(const Stretch& stretch, int64_t position) const {
  const auto x = static_cast<double>(position);
  const auto input = static_cast<double>(stretch.input);
  const auto output = static_cast<double>(stretch.output);
  const auto unscale = [&](double length) { return length * stretch.unscaled / stretch.scaled; };
  switch (mapping_) {
    case Mapping::half_pixel: return unscale(x + 0.5) - 0.5;
    case Mapping::symmetric: return (input - unscale(output)) / 2 + unscale(x + 0.5) - 0.5;
    case Mapping::pytorch: return output > 1 ? unscale(x + 0.5) - 0.5 : 0;
    case Mapping::corners: return output > 1 ? x * (input - 1) / (output - 1) : 0;
    case Mapping::asymmetric: return unscale(x);
    case Mapping::shifted: return unscale(x + 0.5);
    case Mapping::crop: break;
  }
  const double length = (stretch.crop_end - stretch.crop_start) * (input - 1);
  return stretch.crop_start * (input - 1) + (output > 1 ? x * length / (output - 1) : length / 2);
}

double Sampler::rounded(const Stretch& stretch, double coordinate) const {
  // Scales are floats: 3 / 0.6 should be 5, and is only at their precision.
  constexpr double largest_fractional_float = 0x1p22;
  if (std::abs(coordinate) < largest_fractional_float) {
    coordinate = static_cast<float>(coordinate + 0.5) - 0.5;
  }
  switch (rounding_) {
    case Rounding::half_down: return std::ceil(coordinate - 0.5);
    case Rounding::half_up: return std::floor(coordinate + 0.5);
    case Rounding::down: return std::floor(coordinate);
    case Rounding::up: return std::ceil(coordinate);
    case Rounding::by_direction: break;
  }
  return stretch.scaled < stretch.unscaled ? std::ceil(coordinate) : std::floor(coordinate);
}

double Sampler::weight(double distance) const {
  const double x = std::abs(distance);
  return filter_ == Filter::linear ? std::max(1 - x, 0.0) : keys_cubic(x, cubic_coefficient_);
}

void Sampler::add_taps(const Stretch& stretch, double coordinate, double sharpness,
                       Samples& samples) const {
  const double first = std::floor(coordinate) + 1 - static_cast<double>(samples.taps) / 2;
  double total = 0;
  for (int64_t tap = 0; tap < samples.taps; ++tap) {
    const double position = first + static_cast<double>(tap);
    const int64_t source = clamped(position, stretch.input);
    const bool excluded = exclude_outside_ && static_cast<double>(source) != position;
    samples.sources.push_back(source);
    samples.weights.push_back(excluded ? 0 : weight((position - coordinate) * sharpness));
    total += samples.weights.back();
  }
  for (double& share : std::span(samples.weights).last(samples.taps)) share /= total;
}

Samples Sampler::sample(const Stretch& stretch) const {
  Samples samples;
  if (stretch.output == 0 || stretch.is_identity()) {
    samples.sources = row_major_order(stretch.output);
    samples.weights.assign(stretch.output, 1);
    return samples;
  }
  // Antialiasing widens the filter by as much as the axis shrinks.
  const double sharpness = antialias_ ? std::min(stretch.scaled / stretch.unscaled, 1.0) : 1;
  if (!is_nearest()) {
    if (sharpness * static_cast<double>(stretch.input) < 0.25) {
      fail(ErrorKind::unsupported, "the antialiasing filter is far wider than the input");
    }
    const double radius = filter_ == Filter::linear ? 1 : 2;
    samples.taps = 2 * static_cast<int64_t>(std::ceil(radius / sharpness));
  }
  for (int64_t position = 0; position < stretch.output; ++position) {
    double at = coordinate(stretch, position);
    const bool is_inside = at >= 0 && at <= static_cast<double>(stretch.input - 1);
    if (crops() && !is_inside) {
      samples.outside.push_back(position);
      at = 0;
    }
    if (is_nearest()) {
      samples.sources.push_back(clamped(rounded(stretch, at), stretch.input));
      samples.weights.push_back(1);
    } else {
      add_taps(stretch, at, sharpness, samples);
    }
  }
  return samples;
}

}  // namespace keener
