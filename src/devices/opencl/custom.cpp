// A user's kernel. It takes whole buffers of dense elements, so its operands are copied into and
// out of spare ones, on the device.
#include "ops/custom.h"

#include <algorithm>

#include "base/error.h"
#include "devices/opencl/elements.h"

namespace keener::opencl {
namespace {

std::optional<Terms> custom_terms(const Workload& workload) {
  return Terms{.output_order = row_major_order(workload.outputs[0].layout.rank())};
}

std::vector<Way> custom_ways(const Workload& /*workload*/, const Machine& /*machine*/) {
  return {Way()};
}

void check_sizes(const CustomOperator::OpenClKernel& kernel, const Hardware& hardware) {
  const auto refuse = [&](std::string_view cause) {
    fail(ErrorKind::invalid_input, "the OpenCL kernel '{}' has {}", kernel.name, cause);
  };
  const auto& global = kernel.global_size;
  const auto& local = kernel.local_size;
  if (global.size() > 3) refuse("more than three global sizes");
  if (!local.empty() && local.size() != global.size()) refuse("not one local size for each global");
  const auto largest = static_cast<std::size_t>(hardware.largest_group);
  std::size_t group = 1;
  for (std::size_t i = 0; i < local.size(); ++i) {
    if (local[i] == 0 || global[i] % local[i] != 0) {
      refuse("a local size that does not divide its global size");
    }
    if (local[i] > largest / group) refuse(fmt::format("groups of over {} work-items", largest));
    group *= local[i];
  }
}

void write_custom(Recipe& recipe) {
  const Workload& workload = recipe.workload;
  std::vector<CustomOperator::TypedShape> inputs;
  for (const Operand& input : workload.inputs) inputs.push_back({input.type, input.shape()});
  CustomOperator::OpenClKernel kernel = kernel_of_custom_operator(workload.attributes, inputs);
  if (kernel.global_size.empty()) kernel.global_size.push_back(workload.outputs[0].layout.size());
  check_sizes(kernel, recipe.hardware());

  std::vector<Array> arrays;
  const auto stand_in_for = [&](const Operand& operand) {
    View dense = recipe.spare(ElementType::of(operand.type), operand.shape());
    arrays.push_back(dense.array);
    return dense;
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    add_copy(recipe, recipe.input(i), stand_in_for(workload.inputs[i]));
  }
  std::vector<View> results;
  for (const Operand& output : workload.outputs) results.push_back(stand_in_for(output));
  if (std::ranges::count(kernel.global_size, 0U) == 0) {
    recipe.add_custom({std::move(kernel.source), std::move(kernel.name), true}, std::move(arrays),
                      std::move(kernel.global_size), std::move(kernel.local_size));
  }
  for (std::size_t i = 0; i < results.size(); ++i) add_copy(recipe, results[i], recipe.output(i));
}

}  // namespace

const Implementation custom_implementation{custom_terms, custom_ways, write_custom};

}  // namespace keener::opencl
