#include "ops/grid_sampler.h"

#include <algorithm>
#include <cmath>

#include "ops/cubic.h"
#include "ops/rules.h"

namespace keener {

GridSampler::GridSampler(const Attributes& attributes)
    : mode_(static_cast<Mode>(choice_of(attributes, "mode", {"linear", "nearest", "cubic"}))),
      padding_(static_cast<Padding>(
          choice_of(attributes, "padding_mode", {"zeros", "border", "reflection"}))),
      aligns_corners_(attributes.flag("align_corners")) {}

[[gnu::flatten]] GridSampler::AxisTaps GridSampler::along(double coordinate, int64_t size) const {
  const auto last = static_cast<double>(size - 1);
  double position =
      aligns_corners_ ? (coordinate + 1) / 2 * last : ((coordinate + 1) * (last + 1) - 1) / 2;
  if (mode_ != Mode::cubic) position = padded(position, last);
  if (mode_ == Mode::nearest) position = std::rint(position);
  const double before = std::floor(position);
  const int reach = mode_ == Mode::cubic ? 2 : 1;
  AxisTaps taps;
  for (int step = 1 - reach; step <= reach; ++step) {
    const double pixel = before + step;
    const double weight = weight_at(std::abs(pixel - position));
    const double source = padded(pixel, last);
    if (weight == 0 || !(source >= 0 && source <= last)) continue;
    taps.pixels[taps.count] = static_cast<int64_t>(source);
    taps.weights[taps.count++] = weight;
  }
  return taps;
}

double GridSampler::padded(double position, double last) const {
  if (padding_ == Padding::zeros) return position;
  if (padding_ == Padding::reflection && last > 0) {
    const double margin = aligns_corners_ ? 0 : 0.5;
    position = std::abs(std::remainder(position + margin, 2 * (last + 2 * margin))) - margin;
  }
  return std::clamp(position, 0.0, last);
}

double GridSampler::weight_at(double distance) const {
  constexpr double as_in_pytorch = -0.75;
  return mode_ == Mode::cubic ? keys_cubic(distance, as_in_pytorch) : 1 - distance;
}

}  // namespace keener
