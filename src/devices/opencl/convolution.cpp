// Conv and ConvTranspose: the choice among the algorithms, and the direct one, in which each group
// is a product whose left side's rows are windows.
#include <algorithm>
#include <cstdlib>

#include "devices/opencl/images.h"
#include "ops/phases.h"

namespace keener::opencl {
namespace {

/// Moves `groups` out of an axis, into a new first one.
Layout by_groups(Layout layout, std::size_t axis, int64_t groups) {
  const int64_t size = layout.shape[axis] /= groups;
  layout.shape.insert(layout.shape.begin(), groups);
  layout.strides.insert(layout.strides.begin(), size * layout.strides[axis]);
  return layout;
}

struct Convolution {
  explicit Convolution(const Workload& workload)
      : is_transposed(workload.op == "ConvTranspose"),
        groups(workload.attributes.integer("group", 1)),
        window(filter_window(workload)),
        filters(by_groups(as_pixels(workload.inputs[filters_input].layout), 0, groups)
                    .permuted(is_transposed ? Shape{0, 2, 3, 1, 4} : Shape{0, 2, 3, 4, 1})) {}

  /// An ordinary convolution has one, which is all of it.
  [[nodiscard]] std::vector<Phase> phases(const WindowAxis& axis) const {
    if (is_transposed) return phases_of(axis);
    return {{.first = 0, .window = axis, .last_tap = 0, .tap_step = 1}};
  }

  [[nodiscard]] bool is_depthwise() const {
    return !is_transposed && groups > 1 && filters.shape[3] == 1 && filters.shape[4] == 1;
  }

  bool is_transposed;
  int64_t groups;
  Window window;
  /// Groups x lines x pixels x inputs x outputs.
  Layout filters;
};

std::optional<Terms> convolution_terms(const Workload& workload) {
  std::optional<Terms> terms = image_terms(workload, filter_window);
  if (!terms) return std::nullopt;
  const Convolution convolution(workload);
  const auto& [vertical, horizontal] = convolution.window;
  const Shape usual{workload.inputs[0].shape()[0], vertical.output, horizontal.output,
                    convolution.groups * convolution.filters.shape.back()};
  const bool residual_widens_result = as_pixels(workload.outputs[0].layout).shape != usual;
  if (residual_widens_result || convolution.filters.size() > most_elements / 16 ||
      convolution.phases(vertical).empty() || convolution.phases(horizontal).empty()) {
    return std::nullopt;
  }
  if (workload.inputs[filters_input].is_constant) terms->packed = {filters_input};
  return terms;
}

std::vector<Way> convolution_ways(const Workload& workload, const Machine& machine) {
  const Convolution convolution(workload);
  if (convolution.is_depthwise()) {
    Way way = channelwise_way(machine.hardware(), workload.outputs[0].layout);
    way.guess.algorithm = Algorithm::depthwise;
    return {way};
  }
  // The first phase has the most outputs.
  const WindowAxis vertical = convolution.phases(convolution.window.vertical)[0].window;
  const WindowAxis horizontal = convolution.phases(convolution.window.horizontal)[0].window;
  const Shape& filters = convolution.filters.shape;
  std::vector<Way> ways = winograd_ways(workload, machine);
  const bool leads = ways.empty() || !favours_winograd(workload);
  ways.insert(leads ? ways.begin() : ways.end(),
              product_way(machine.hardware(),
                          {convolution.groups,
                           workload.inputs[0].shape()[0] * vertical.output * horizontal.output,
                           filters[4], vertical.kernel * horizontal.kernel * filters[3]}));
  std::ranges::stable_sort(ways, {}, &Way::cost);
  return ways;
}

bool is_pointwise(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.pad_begin == 0 && (axis.output - 1) * axis.stride < axis.input;
}

void add_direct(Recipe& recipe, const Convolution& convolution, const Phase& y, const Phase& x) {
  const auto in_groups = [&](const Layout& layout) {
    return by_groups(as_pixels(layout), 3, convolution.groups);
  };
  const auto outputs_in_phase = [&](const Layout& layout) {
    return in_groups(layout)
        .sliced(2, y.first, y.window.output, std::abs(y.tap_step))
        .sliced(3, x.first, x.window.output, std::abs(x.tap_step));
  };
  Product product{.left = recipe.input(0), .finish = Finish::of(recipe, 1, 1, outputs_in_phase)};
  Layout& left = product.left.layout = in_groups(product.left.layout);
  if (is_pointwise(y.window) && is_pointwise(x.window)) {
    left = left.sliced(2, 0, y.window.output, y.window.stride)
               .sliced(3, 0, x.window.output, x.window.stride);
  } else {
    product.window = {y.window, x.window};
  }
  const Layout taps = convolution.filters.sliced(1, y.last_tap, y.window.kernel, y.tap_step)
                          .sliced(2, x.last_tap, x.window.kernel, x.tap_step);
  product.right = pack_input(
      recipe, filters_input,
      {taps, 1, panel_width(recipe, taps.shape.back()), product.window ? left.shape.back() : 0});
  add_product(recipe, product, recipe.schedule);
}

void write_convolution(Recipe& recipe) {
  const Convolution convolution(recipe.workload);
  const auto& [vertical, horizontal] = convolution.window;
  if (recipe.schedule.algorithm == Algorithm::depthwise) {
    return add_depthwise(recipe, convolution.window, convolution.filters.permuted(Shape{1, 2, 0}));
  }
  if (recipe.schedule.algorithm != Algorithm::direct) {
    return add_winograd(recipe, convolution.filters.permuted(Shape{1, 2, 3, 4}));
  }
  for (const Phase& y : convolution.phases(vertical)) {
    for (const Phase& x : convolution.phases(horizontal)) add_direct(recipe, convolution, y, x);
  }
}

}  // namespace

const Implementation convolution_implementation{convolution_terms, convolution_ways,
                                                write_convolution};

}  // namespace keener::opencl
