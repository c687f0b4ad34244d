#include "devices/cpu/border_pieces.h"

namespace keener::cpu {

Range inner_outputs(const WindowAxis& axis, Range outputs) {
  const auto is_cut = [&](int64_t output) {
    return taps_inside(axis, output).size() < axis.kernel;
  };
  while (outputs.size() > 0 && is_cut(outputs.begin)) ++outputs.begin;
  while (outputs.size() > 0 && is_cut(outputs.end - 1)) --outputs.end;
  return outputs;
}

bool gains_by_pieces(const Convolution& convolution, const Band& largest) {
  constexpr int64_t fewest_inputs = 32;
  constexpr double least_saving = 0.06;
  const auto& [vertical, horizontal] = convolution.window;
  if (convolution.group_inputs() < fewest_inputs || convolution.groups() > 1 ||
      largest.pixels.size() < horizontal.output) {
    return false;
  }
  double kept = 1;
  for (const WindowAxis& axis : {vertical, horizontal}) {
    if (axis.dilation > 1 || axis.output > longest_piece) return false;
    int64_t taps = 0;
    for (int64_t output = 0; output < axis.output; ++output) {
      const int64_t inside = taps_inside(axis, output).size();
      if (inside <= 0) return false;
      taps += inside;
    }
    kept *= static_cast<double>(taps) / static_cast<double>(axis.output * axis.kernel);
  }
  return 1 - kept >= least_saving;
}

}  // namespace keener::cpu
