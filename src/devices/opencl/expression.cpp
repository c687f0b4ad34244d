// The element-wise operators that no Chain holds: those on integers and booleans, casts, and a few
// on floats. They make masks and indices, and would otherwise send those to the host and back.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "devices/opencl/elements.h"
#include "ops/elements.h"
#include "runtime/geometry.h"

namespace keener::opencl {
namespace {

enum class Domain { any, floats, integers };

struct Rule {
  std::string_view op;
  std::size_t inputs;
  Domain domain;
  /// Of x0, x1 and x2.
  std::string_view expression;
};

// Only unsigned arithmetic is sure to wrap.
constexpr auto rules = std::to_array<Rule>({
    {"Abs", 1, Domain::integers, "abs(x0)"},
    {"Add", 2, Domain::integers, "(ulong)x0 + (ulong)x1"},
    {"And", 2, Domain::any, "x0 && x1"},
    {"Ceil", 1, Domain::floats, "ceil(x0)"},
    {"Equal", 2, Domain::any, "x0 == x1"},
    {"Floor", 1, Domain::floats, "floor(x0)"},
    {"Greater", 2, Domain::any, "x0 > x1"},
    {"GreaterOrEqual", 2, Domain::any, "x0 >= x1"},
    {"IsNaN", 1, Domain::floats, "x0 != x0"},
    {"Less", 2, Domain::any, "x0 < x1"},
    {"LessOrEqual", 2, Domain::any, "x0 <= x1"},
    {"Max", 2, Domain::integers, "max(x0, x1)"},
    {"Min", 2, Domain::integers, "min(x0, x1)"},
    {"Mul", 2, Domain::integers, "(ulong)x0 * (ulong)x1"},
    {"Neg", 1, Domain::integers, "-(ulong)x0"},
    {"Not", 1, Domain::any, "!x0"},
    {"Or", 2, Domain::any, "x0 || x1"},
    {"Pow", 2, Domain::floats, "pow(x0, x1)"},
    {"Round", 1, Domain::floats, "rint(x0)"},
    {"Sign", 1, Domain::floats, "x0 > 0 ? 1.0f : x0 < 0 ? -1.0f : x0"},
    {"Sub", 2, Domain::integers, "(ulong)x0 - (ulong)x1"},
    {"Where", 3, Domain::any, "x0 ? x1 : x2"},
    {"Xor", 2, Domain::any, "x0 != x1"},
});

bool is_in(Domain domain, DataType type) {
  return is_float(type) ? type == DataType::float32 && domain != Domain::integers
                        : domain != Domain::floats;
}

std::string cast_expression(DataType from, DataType to) {
  if (to == DataType::boolean) return "x0 != 0";
  if (!is_float(from) || is_float(to)) return "x0";
  return fmt::format("x0 != x0 ? 0 : convert_{}_sat(x0)", ElementType::of(to).name);
}

/// Empty if there is none.
std::string expression_for(const Workload& workload) {
  const auto inputs_are_in = [&](Domain domain) {
    return std::ranges::all_of(workload.inputs,
                               [&](const Operand& input) { return is_in(domain, input.type); });
  };
  const DataType result = workload.outputs[0].type;
  if (workload.op == "Cast" && inputs_are_in(Domain::any) && is_in(Domain::any, result)) {
    return cast_expression(workload.inputs[0].type, result);
  }
  const auto* const rule = std::ranges::find(rules, workload.op, &Rule::op);
  const bool applies =
      rule != rules.end() && rule->inputs == workload.inputs.size() && inputs_are_in(rule->domain);
  return applies ? std::string(rule->expression) : "";
}

std::optional<Terms> expression_terms(const Workload& workload) {
  if (expression_for(workload).empty()) return std::nullopt;
  return Terms{.output_order = elementwise_order(workload), .spaced_rows = true};
}

void write_expression(Recipe& recipe) {
  const Workload& workload = recipe.workload;
  std::vector<View> inputs;
  std::string statements;
  for (std::size_t i = 0; i < workload.inputs.size(); ++i) {
    const DataType type = workload.inputs[i].type;
    inputs.push_back(recipe.input(i));
    statements +=
        fmt::format("const {0} x{1} = {2}ELEMENT(input{1}){3}; ", ElementType::of(type).name, i,
                    is_float(type) ? "LOAD_" : "*", type == DataType::boolean ? " != 0" : "");
  }
  const std::string value = expression_for(workload);
  statements += is_float(workload.outputs[0].type)
                    ? fmt::format("STORE_ELEMENT(output, {});", value)
                    : fmt::format("*ELEMENT(output) = {};", value);
  add_elementwise(recipe, recipe.schedule, recipe.output(), inputs, statements);
}

}  // namespace

const Implementation expression_implementation{expression_terms, scalar_ways, write_expression};

}  // namespace keener::opencl
