// Pad and Tile, whose sources along each axis are known beforehand.
#include <fmt/format.h>

#include <ranges>

#include "devices/opencl/elements.h"
#include "ops/elements.h"
#include "ops/pad.h"
#include "runtime/geometry.h"

namespace keener::opencl {
namespace {

constexpr std::size_t filler_input = 2;

/// As pad_sources.
std::vector<Integers> sources_of(const Workload& workload) {
  const Shape& input = workload.inputs[0].shape();
  const Shape& output = workload.outputs[0].shape();
  if (workload.op == "Pad") {
    return pad_sources(workload.attributes, input, output, parameters_of(workload));
  }
  std::vector<Integers> sources;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    for (int64_t& source : sources.emplace_back(row_major_order(output[axis]))) {
      source %= input[axis];
    }
  }
  return sources;
}

std::optional<Terms> look_up_terms(const Workload& workload) {
  const Operand& input = workload.inputs[0];
  if (input.layout.rank() == 0) return std::nullopt;
  if (workload.has(filler_input) && workload.inputs[filler_input].type != input.type) {
    return std::nullopt;
  }
  return Terms{.output_order = input.layout.order(), .packed = {1, 3}};
}

void write_look_up(Recipe& recipe) {
  const View input = recipe.input(0);
  const std::vector<Integers> sources = sources_of(recipe.workload);
  const AxisOrder order = input.layout.order();
  std::vector<std::int32_t> table;
  Shape sizes;
  for (const int64_t axis : std::views::reverse(order)) {
    sizes.push_back(std::ssize(sources[axis]));
    for (const int64_t source : sources[axis]) {
      table.push_back(source < 0 ? INT32_MIN : source * input.layout.strides[axis]);
    }
  }
  KernelCall call("look_up", 1, recipe.schedule.group_rows);
  call.pass("output", recipe.output().first())
      .pass("input", input.first())
      .pass("filler", recipe.input(filler_input).first())
      .pass("table", recipe.table(list_of(table)))
      .define("AXES", std::ssize(sizes))
      .define("AXIS_SIZES", fmt::to_string(fmt::join(sizes, ", ")));
  add_for_each_vector(recipe, call, element_count(sizes), 1);
}

}  // namespace

const Implementation look_up_implementation{look_up_terms, scalar_ways, write_look_up};

}  // namespace keener::opencl
