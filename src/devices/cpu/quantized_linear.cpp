// QuantizedConv and QuantizedMatMul: their terms, and the choice among the algorithms.
#include "ops/quantized_linear.h"

#include "devices/cpu/byte_lines.h"
#include "devices/cpu/byte_windows.h"
#include "devices/cpu/computed_dots.h"
#include "devices/cpu/narrow_product.h"
#include "devices/cpu/word_winograd.h"

namespace keener::cpu {
namespace {

using Input = QuantizedInput;

bool is_convolution(const Workload& workload) { return workload.op == "QuantizedConv"; }

/// Whether its right side cannot be packed beforehand.
bool is_computed(const Workload& workload) {
  const Operand& right = workload.inputs[Input::weights];
  return !is_convolution(workload) && (!right.is_constant || right.layout.rank() != 2);
}

Convolution geometry_of(const Workload& workload) {
  return is_convolution(workload) ? convolution_of(workload) : product_as_convolution(workload);
}

std::optional<Terms> terms(const Workload& workload) {
  const auto is_fixed = [&](std::size_t input) {
    return !workload.has(input) ||
           (workload.inputs[input].is_constant && workload.inputs[input].layout.is_dense());
  };
  const bool has_late_bytes = Codings::of_input(workload.attributes, Input::residual) &&
                              Epilogue::read(workload.attributes).residual_last;
  if (has_late_bytes ||
      !(is_computed(workload) ? suits_computed_dots(workload) : is_fixed(Input::weight_zeros)))
    return std::nullopt;
  std::optional<Terms> terms =
      (is_convolution(workload) ? convolution_implementation : matmul_implementation)
          .terms(workload);
  if (!terms) return std::nullopt;
  if (!is_computed(workload)) terms->packed = {Input::weights, Input::weight_zeros};
  const Shape& output = workload.outputs[0].shape();
  const Layout scales = Layout::dense({is_convolution(workload) ? output[1] : output.back()});
  if (workload.has(Input::scales) && !(workload.inputs[Input::scales].shape() == scales.shape &&
                                       workload.inputs[Input::scales].layout.is_dense())) {
    terms->relayout(Input::scales, scales);
  }
  return terms;
}

/// The float kernel may have to do it, so floats must hold every sum exactly.
bool is_depthwise(const Workload& workload, const Machine& machine) {
  constexpr int64_t most_exact_terms = (1 << 24) / (UINT8_MAX * UINT8_MAX);
  const Convolution convolution = geometry_of(workload);
  return workload.has(Input::scales) && suits_depthwise(convolution, machine) &&
         convolution.taps() * convolution.group_inputs() <= most_exact_terms;
}

Schedule best_guess(const Workload& workload, const Machine& machine) {
  if (is_computed(workload)) return guess_computed_dots(workload, machine);
  const Convolution convolution = geometry_of(workload);
  if (is_depthwise(workload, machine)) {
    const Schedule tiled = guess_depthwise(convolution, machine);
    return suits_depthwise_dots(convolution, machine) ? with_byte_lines(tiled, workload)
                                                      : with_byte_bands(tiled, workload, machine);
  }
  return word_winograd_wins(convolution, machine)
             ? guess_word_winograd(convolution, machine)
             : guess_narrow(convolution, machine, Algorithm::direct);
}

std::vector<Schedule> alternatives(const Workload& workload, const Machine& machine) {
  if (is_computed(workload)) return with_each_tile(machine, best_guess(workload, machine));
  if (is_depthwise(workload, machine))
    return with_each_depthwise_tile(best_guess(workload, machine));
  const Convolution convolution = geometry_of(workload);
  auto schedules = with_each_tile(machine, guess_narrow(convolution, machine, Algorithm::direct));
  if (suits_word_winograd(convolution, machine)) {
    std::ranges::copy(with_each_tile(machine, guess_word_winograd(convolution, machine)),
                      std::back_inserter(schedules));
  }
  return schedules;
}

ProductSize extents(const Workload& workload, Algorithm algorithm) {
  if (is_computed(workload)) return matmul_implementation.extents(workload, algorithm);
  if (algorithm == Algorithm::depthwise) return byte_band_extents(workload);
  return algorithm == Algorithm::winograd4 ? word_winograd_extents(geometry_of(workload))
                                           : direct_extents(geometry_of(workload));
}

/// A schedule knows no weights, so those that the fastest kernels cannot take go another way here.
std::unique_ptr<Step> build(const BuildRequest& request) {
  const auto& [workload, schedule, machine, constants, weights] = request;
  if (is_computed(workload)) return build_computed_dots(request);
  if (schedule.algorithm == Algorithm::depthwise) {
    if (std::unique_ptr<Step> step = build_depthwise_dots(request)) return step;
    return build_byte_windows(request);
  }
  const Convolution convolution = geometry_of(workload);
  if (schedule.algorithm == Algorithm::winograd4) {
    if (std::unique_ptr<Step> step = build_word_winograd(request)) return step;
    const Schedule direct = guess_narrow(convolution, machine, Algorithm::direct);
    return build({workload, direct, machine, constants, weights});
  }
  const std::size_t rank = workload.outputs[0].layout.rank();
  return build_narrow(
      convolution, is_convolution(workload) ? order_with_innermost(rank, 1) : row_major_order(rank),
      request);
}

}  // namespace

const Implementation quantized_linear_implementation{terms, best_guess, alternatives, build,
                                                     extents};

}  // namespace keener::cpu
