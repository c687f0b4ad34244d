#include "devices/opencl/elements.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace keener::opencl {
namespace {

constexpr int64_t longest_vector = 16;

}  // namespace

Way element_way(const Hardware& hardware, int64_t size, int64_t columns) {
  // A GPU moves most in loads of 16 bytes, but needs a work-item in each of its lanes first.
  constexpr int64_t lanes_in_unit = 1024;
  const bool is_plenty = size >= 4 * lanes_in_unit * hardware.compute_units;
  const int64_t wanted = hardware.has_near_local_memory ? (is_plenty ? 4 : 1) : hardware.lanes;
  const std::vector<int64_t> vectors = powers_of_two(std::min(columns, longest_vector));
  return {{.vector = std::min(wanted, vectors.back()),
           .group_rows = power_near(128, hardware.largest_group)},
          {{&Schedule::vector, vectors}, {&Schedule::group_rows, powers_of_two(1024)}}};
}

std::vector<Way> scalar_ways(const Workload& workload, const Machine& machine) {
  return {element_way(machine.hardware(), workload.outputs[0].layout.size(), 1)};
}

std::vector<Way> vector_ways(const Workload& workload, const Machine& machine) {
  const int64_t size = workload.outputs[0].layout.size();
  return {element_way(machine.hardware(), size, size)};
}

void add_for_each_vector(Recipe& recipe, KernelCall& call, int64_t rows, int64_t columns) {
  const int64_t count = rows * ceil_div(columns, call.vector());
  call.define("COLUMNS", columns);
  recipe.add(call, ceil_div(count, call.group_size()), count);
}

ElementWalk::ElementWalk(std::vector<NamedView> views) : views_(std::move(views)) {
  std::vector<Layout> layouts;
  for (const NamedView& named : views_) layouts.push_back(named.view.layout);
  layouts = coalesce(layouts);
  for (std::size_t i = 0; i < views_.size(); ++i) views_[i].view.layout = std::move(layouts[i]);
}

KernelCall ElementWalk::start(std::string_view kernel, const Schedule& schedule) const {
  return {kernel, power_near(schedule.vector, columns()), schedule.group_rows};
}

void ElementWalk::add(Recipe& recipe, KernelCall& call) const {
  const Layout& first = views_[0].view.layout;
  // With one vector in each row, the same program serves all sizes.
  const bool is_flat = first.rank() == 1 && columns() % call.vector() == 0;
  const int64_t width = is_flat ? call.vector() : columns();
  for (const auto& [name, view] : views_) {
    const Layout& layout = view.layout;
    const int64_t stride = layout.strides.back();
    call.pass(name, view.first())
        .define(name + "_column", stride)
        .define_offsets(name + "_row", is_flat ? Layout{{columns() / width}, {stride * width}}
                                               : axes_between(layout, 0, layout.rank() - 1));
  }
  add_for_each_vector(recipe, call, first.size() / width, width);
}

void add_elementwise(Recipe& recipe, const Schedule& schedule, const View& output,
                     const std::vector<View>& inputs, std::string_view statements) {
  std::vector<NamedView> views{{"output", output}};
  std::string parameters;
  for (const View& input : inputs) {
    views.push_back(
        {fmt::format("input{}", views.size() - 1), input.broadcast_to(output.layout.shape)});
    parameters += fmt::format(", INPUT({})", views.back().name);
  }
  const ElementWalk walk(std::move(views));
  KernelCall call = walk.start("elementwise", schedule);
  call.use("functions").define("INPUTS", parameters).define("STATEMENTS", statements);
  walk.add(recipe, call);
}

std::string formula_text(const Formula& formula, std::string_view x, std::string_view y) {
  return fmt::format("apply_{}({}, {}, {}, {})", name_of(formula.function), x, y,
                     float_text(formula.alpha), float_text(formula.beta));
}

}  // namespace keener::opencl
