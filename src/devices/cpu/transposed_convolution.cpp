// ConvTranspose, as one ordinary convolution for each pair of phases.
#include "devices/cpu/convolution.h"
#include "devices/cpu/tiling.h"
#include "ops/phases.h"

namespace keener::cpu {
namespace {

/// Empty if the kernels do not take it.
std::vector<Convolution> parts_of(const Workload& workload) {
  const Operand& filters = workload.inputs[weights_input];
  const auto [vertical, horizontal] = filter_window(workload);
  const int64_t groups = workload.attributes.integer("group", 1);
  const Layout weights = Layout::dense({groups, filters.shape()[0] / groups, filters.shape()[1],
                                        vertical.kernel, horizontal.kernel})
                             .permuted(Shape{0, 3, 4, 1, 2});
  const Images input = Images::of(workload.inputs[0].layout);
  const Images whole = Images::of(workload.outputs[0].layout);
  const bool residual_widens_result =
      whole.count != input.count || whole.channels != groups * filters.shape()[1] ||
      whole.height != vertical.output || whole.width != horizontal.output;
  if (residual_widens_result) return {};

  std::vector<Convolution> parts;
  const std::vector<Phase> columns = phases_of(horizontal);
  for (const Phase& y : phases_of(vertical)) {
    for (const Phase& x : columns) {
      Images output = whole;
      output.offset = whole.at(0, y.first, x.first);
      output.height = y.window.output;
      output.width = x.window.output;
      output.line_stride *= vertical.stride;
      output.pixel_stride *= horizontal.stride;
      parts.push_back({input,
                       output,
                       {y.window, x.window},
                       weights.sliced(1, y.last_tap, y.window.kernel, y.tap_step)
                           .sliced(2, x.last_tap, x.window.kernel, x.tap_step)});
    }
  }
  return parts;
}

std::optional<Terms> terms(const Workload& workload) {
  std::optional<Terms> terms = convolution_terms(workload);
  return terms && !parts_of(workload).empty() ? terms : std::nullopt;
}

Schedule best_guess(const Workload& workload, const Machine& machine) {
  return guess_direct(parts_of(workload).front(), machine);
}

std::vector<Schedule> alternatives(const Workload& workload, const Machine& machine) {
  return direct_schedules(parts_of(workload).front(), machine);
}

ProductSize extents(const Workload& workload, Algorithm /*algorithm*/) {
  return direct_extents(parts_of(workload).front());
}

std::unique_ptr<Step> build(const BuildRequest& request) {
  return build_direct(parts_of(request.workload), request);
}

}  // namespace

const Implementation transposed_convolution_implementation{terms, best_guess, alternatives, build,
                                                           extents};

}  // namespace keener::cpu
