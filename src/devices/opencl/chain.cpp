// Chain: an element-wise program on floats, as one kernel.
#include <fmt/format.h>

#include "devices/opencl/elements.h"
#include "runtime/geometry.h"

namespace keener::opencl {
namespace {

std::optional<Terms> chain_terms(const Workload& workload) {
  return Terms{.output_order = elementwise_order(workload), .spaced_rows = true};
}

void write_chain(Recipe& recipe) {
  std::vector<View> inputs;
  std::vector<std::string> values;
  for (std::size_t i = 0; i < recipe.workload.inputs.size(); ++i) {
    inputs.push_back(recipe.input(i));
    values.push_back(fmt::format("LOAD_ELEMENT(input{})", i));
  }
  for (const auto& [formula, x, y] : read_program(recipe.workload.attributes)) {
    values.push_back(formula_text(formula, fmt::format("x{}", x), fmt::format("x{}", y)));
  }
  std::string statements;
  for (std::size_t i = 0; i < values.size(); ++i) {
    statements += fmt::format("const floatv x{} = {}; ", i, values[i]);
  }
  statements += fmt::format("STORE_ELEMENT(output, x{});", values.size() - 1);
  add_elementwise(recipe, recipe.schedule, recipe.output(), inputs, statements);
}

}  // namespace

const Implementation chain_implementation{chain_terms, vector_ways, write_chain};

}  // namespace keener::opencl
