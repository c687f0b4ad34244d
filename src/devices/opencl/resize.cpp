// Resize along up to three axes, in any mode that is a weighted sum.
#include "ops/resize.h"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "devices/opencl/elements.h"
#include "ops/elements.h"
#include "runtime/geometry.h"

namespace keener::opencl {
namespace {

constexpr std::array table_names{"outer", "middle", "inner"};

/// The axes that change, by their number. Nothing if the kernel cannot do it.
std::optional<std::map<std::size_t, ResizeAxis>> resized_axes(const Workload& workload) {
  const Shape& shape = workload.inputs[0].shape();
  auto axes =
      resize_axes(workload.attributes, shape, workload.outputs[0].shape(), parameters_of(workload));
  if (!axes) return std::nullopt;
  std::map<std::size_t, ResizeAxis> resized;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!(*axes)[axis].leaves_alone(shape[axis])) resized[axis] = std::move((*axes)[axis]);
  }
  if (resized.size() > table_names.size()) return std::nullopt;
  return resized;
}

std::optional<Terms> resize_terms(const Workload& workload) {
  if (!resized_axes(workload)) return std::nullopt;
  return Terms{
      .output_order = workload.inputs[0].layout.order(), .spaced_rows = true, .packed = {1, 2, 3}};
}

Tensor table_of(const ResizeAxis& axis, int64_t stride) {
  std::vector<std::int32_t> pairs;
  for (std::size_t i = 0; i < axis.sources.size(); ++i) {
    pairs.push_back(axis.sources[i] * stride);
    pairs.push_back(std::bit_cast<std::int32_t>(axis.weights[i]));
  }
  return list_of(pairs);
}

void write_resize(Recipe& recipe) {
  const Shape& shape = recipe.workload.outputs[0].shape();
  const View input = recipe.input(0);
  std::vector<NamedView> views{{"output", recipe.output()},
                               {"input", input.as({shape, input.layout.strides})}};
  const std::size_t first_table = views.size();
  const Layout everywhere = Layout().broadcast_to(shape);
  std::vector<int64_t> taps;
  const auto resized = resized_axes(recipe.workload).value();
  for (const auto& [axis, sampling] : resized) {
    View table{recipe.table(table_of(sampling, input.layout.strides[axis])), everywhere};
    table.layout.strides[axis] = 2 * sampling.taps;
    views[1].view.layout.strides[axis] = 0;
    views.push_back({table_names[taps.size()], table});
    taps.push_back(sampling.taps);
  }
  for (; taps.size() < table_names.size(); taps.push_back(1)) {
    views.push_back({table_names[taps.size()],
                     {recipe.table(table_of({.sources = {0}, .weights = {1}}, 0)), everywhere}});
  }

  const ElementWalk walk(std::move(views));
  Schedule schedule = recipe.schedule;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    // A vector's lanes share their taps.
    if (walk.column_stride(first_table + i) != 0) schedule.vector = 1;
  }
  KernelCall call = walk.start("resize", schedule);
  for (std::size_t i = 0; i < taps.size(); ++i) {
    call.define(fmt::format("{}_taps", table_names[i]), taps[i]);
  }
  walk.add(recipe, call);
}

}  // namespace

const Implementation resize_implementation{resize_terms, vector_ways, write_resize};

}  // namespace keener::opencl
