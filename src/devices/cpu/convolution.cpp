// Conv: its terms, and the choice among the algorithms.
#include "devices/cpu/convolution.h"

#include <algorithm>

#include "devices/cpu/narrow_product.h"
#include "devices/cpu/winograd_tiles.h"

namespace keener::cpu {
namespace {

constexpr std::array algorithms_for_3x3{Algorithm::direct, Algorithm::winograd2,
                                        Algorithm::winograd4, Algorithm::winograd4_compact};

std::optional<Terms> terms(const Workload& workload) {
  std::optional<Terms> terms = convolution_terms(workload);
  if (!terms) return std::nullopt;
  const Convolution convolution = convolution_of(workload);
  const Images& output = convolution.output;
  const bool residual_widens_result =
      output.count != convolution.input.count ||
      output.channels != convolution.groups() * convolution.group_outputs() ||
      output.height != convolution.window.vertical.output ||
      output.width != convolution.window.horizontal.output;
  if (residual_widens_result) return std::nullopt;

  // The direct algorithm turns planes into pixels as it goes, which suits a picture's few channels.
  constexpr int64_t picture_channels = 4;
  if (convolution.input.pixel_stride == 1 && convolution.input.channels <= picture_channels &&
      convolution.groups() == 1 && !terms->inputs.empty()) {
    terms->inputs[0].reset();
  }
  return terms;
}

std::optional<Terms> link_terms(const Workload& workload) {
  const bool pipes_another_input =
      std::ranges::any_of(std::span(workload.inputs).subspan(1), &Operand::is_piped);
  return pipes_another_input ? std::nullopt : terms(workload);
}

WindowAxis vertical_window(const Workload& workload) {
  return convolution_of(workload).window.vertical;
}

Schedule guess_for(const Convolution& convolution, const Machine& machine, Algorithm algorithm) {
  return algorithm == Algorithm::direct ? guess_direct(convolution, machine)
                                        : guess_winograd(convolution, machine, algorithm);
}

Schedule best_guess(const Workload& workload, const Machine& machine) {
  const Convolution convolution = convolution_of(workload);
  if (suits_depthwise(convolution, machine)) return guess_depthwise(convolution, machine);
  Algorithm best = Algorithm::direct;
  bool bfloats_win = true;
  if (suits_winograd(convolution)) {
    // The estimate ignores threads and the batch, so neither changes an image's result.
    const auto estimate = [&](Algorithm which) {
      return estimate_3x3(convolution, machine, which);
    };
    best = std::ranges::min(algorithms_for_3x3, {}, estimate);
    // Each instruction does two multiplications.
    bfloats_win = estimate(Algorithm::direct) / 2 < estimate(best);
  }
  return bfloats_win && suits_bfloats(convolution, machine)
             ? guess_narrow(convolution, machine, Algorithm::bfloat16)
             : guess_for(convolution, machine, best);
}

ProductSize extents(const Workload& workload, Algorithm algorithm) {
  const Convolution convolution = convolution_of(workload);
  const Images& output = convolution.output;
  if (algorithm == Algorithm::direct || algorithm == Algorithm::paired ||
      algorithm == Algorithm::bfloat16) {
    return direct_extents(convolution);
  }
  if (algorithm == Algorithm::depthwise) return {.rows = output.count * output.height};
  return {.rows = TileGrid(output, algorithm).count,
          .columns = output.channels,
          .depth = convolution.input.channels};
}

std::vector<Schedule> alternatives(const Workload& workload, const Machine& machine) {
  const Convolution convolution = convolution_of(workload);
  if (suits_depthwise(convolution, machine)) {
    return with_each_depthwise_tile(guess_depthwise(convolution, machine));
  }
  std::vector<Schedule> schedules;
  if (suits_bfloats(convolution, machine)) {
    schedules = with_each_tile(machine, guess_narrow(convolution, machine, Algorithm::bfloat16));
  }
  const auto add = [&](const std::vector<Schedule>& more) {
    schedules.insert(schedules.end(), more.begin(), more.end());
  };
  add(direct_schedules(convolution, machine));
  if (suits_winograd(convolution)) {
    const auto guess = [&](Algorithm which) { return guess_winograd(convolution, machine, which); };
    add(with_each_tile(machine, guess(Algorithm::winograd2)));
    add(with_each_tile_and_pairs(machine, guess(Algorithm::winograd4),
                                 extents(workload, Algorithm::winograd4)));
    add({guess(Algorithm::winograd4_compact)});
  }
  return schedules;
}

std::unique_ptr<Step> build(const BuildRequest& request) {
  const Convolution convolution = convolution_of(request.workload);
  switch (request.schedule.algorithm) {
    case Algorithm::direct:
    case Algorithm::paired: return build_direct({convolution}, request);
    case Algorithm::depthwise: return build_depthwise(convolution, request);
    case Algorithm::bfloat16:
      return build_narrow(
          convolution, order_with_innermost(request.workload.outputs[0].layout.rank(), 1), request);
    default: return build_winograd(convolution, request);
  }
}

}  // namespace

Convolution convolution_of(const Workload& workload) {
  const Operand& input = workload.inputs[0];
  const Operand& filters = workload.inputs[weights_input];
  const Window window = filter_window(workload);
  const int64_t groups = workload.attributes.integer("group", 1);
  const Layout stored = Layout::dense({groups, filters.shape()[0] / groups, filters.shape()[1],
                                       window.vertical.kernel, window.horizontal.kernel});
  return {Images::of(input.layout), Images::of(workload.outputs[0].layout), window,
          stored.permuted(Shape{0, 3, 4, 2, 1})};
}

std::optional<Terms> convolution_terms(const Workload& workload) {
  const Operand& filters = workload.inputs[weights_input];
  if (!filters.is_constant || !filters.layout.is_dense() ||
      workload.outputs[0].layout.rank() != workload.inputs[0].layout.rank()) {
    return std::nullopt;
  }
  std::optional<Terms> terms = channels_last_terms(workload);
  if (!terms) return std::nullopt;
  terms->packed = {weights_input};
  add_epilogue_terms(workload, *terms);
  return terms;
}

const Implementation convolution_implementation{terms,   best_guess, alternatives,   build,
                                                extents, link_terms, vertical_window};

}  // namespace keener::cpu
