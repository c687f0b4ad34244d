#include <limits>
#include <unordered_map>

#include "ops/unary.h"
#include "passes/passes.h"
#include "passes/rewriter.h"
#include "passes/shapes.h"

namespace keener {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

std::optional<Formula> formula_of(const Rewriter& graph, const Node& node) {
  static const std::unordered_map<std::string_view, Function> plain{
      {"Abs", Function::abs},
      {"Add", Function::add},
      {"Cos", Function::cos},
      {"Div", Function::divide},
      {"Erf", Function::erf},
      {"Exp", Function::exp},
      {"HardSwish", Function::hard_swish},
      {"Log", Function::log},
      {"Max", Function::maximum},
      {"Min", Function::minimum},
      {"Mish", Function::mish},
      {"Mul", Function::multiply},
      {"Neg", Function::negate},
      {"PRelu", Function::prelu},
      {"Reciprocal", Function::reciprocal},
      {"Sigmoid", Function::sigmoid},
      {"Sin", Function::sin},
      {"Softplus", Function::softplus},
      {"Sqrt", Function::sqrt},
      {"Sub", Function::subtract},
      {"Tanh", Function::tanh},
  };
  if (const auto found = plain.find(node.op); found != plain.end()) return Formula{found->second};

  const Attributes& attributes = node.attributes;
  if (node.op == "Relu") return Formula{Function::clamp, 0, infinity};
  if (node.op == "LeakyRelu") return leaky_relu_formula(attributes);
  if (node.op == "Elu") return Formula{Function::elu, attributes.real("alpha", 1), 1};
  if (node.op == "Selu") {
    const float gamma = attributes.real("gamma", 1.05070102F);
    return Formula{Function::elu, gamma * attributes.real("alpha", 1.67326319F), gamma};
  }
  if (node.op == "HardSigmoid") return hard_sigmoid_formula(attributes);
  if (node.op == "Swish") return swish_formula(attributes);
  if (node.op == "Gelu") return gelu_formula(attributes);
  if (node.op == "Clip") {
    const auto low = node.input(1) == no_value ? -infinity : graph.scalar(node.input(1));
    const auto high = node.input(2) == no_value ? infinity : graph.scalar(node.input(2));
    if (low && high) return Formula{Function::clamp, *low, *high};
  }
  return std::nullopt;
}

/// Empty for the rare. The roots differ from `pow` in what they make of -0 and -infinity.
std::vector<Instruction> program_for_power(float exponent) {
  constexpr Instruction square{{Function::multiply}, 0, 0};
  constexpr Instruction invert_last{{Function::reciprocal}, 1};
  if (exponent == 2) return {square};
  if (exponent == 3) return {square, {{Function::multiply}, 1, 0}};
  if (exponent == 4) return {square, {{Function::multiply}, 1, 1}};
  if (exponent == -1) return {{{Function::reciprocal}}};
  if (exponent == 0.5F) return {{{Function::sqrt}}};
  if (exponent == -0.5F) return {{{Function::sqrt}}, invert_last};
  return {};
}

Rewriter::Replacement lower_power(Rewriter& graph, const Node& node) {
  const ValueId base = node.inputs[0];
  const std::optional<float> exponent = graph.scalar(node.inputs[1]);
  if (!exponent || graph.info(base).rank() < graph.info(node.inputs[1]).rank()) return {};
  const std::vector<Instruction> program = program_for_power(*exponent);
  if (program.empty()) return {};
  return {graph.add("Chain", {base}, program_attributes(program))};
}

/// ReduceSumSquare and ReduceL2, by way of the sum that the kernels have.
Rewriter::Replacement lower_squares(Rewriter& graph, const Node& node) {
  std::vector<ValueId> inputs = node.inputs;
  inputs[0] = graph.add("Chain", {inputs[0]}, program_attributes({{{Function::multiply}, 0, 0}}));
  const ValueId sum = graph.add("ReduceSum", inputs, node.attributes);
  if (node.op == "ReduceSumSquare") return {sum};
  return {graph.add("Chain", {sum}, program_attributes({{{Function::sqrt}}}))};
}

Rewriter::Replacement lower_log_softmax(Rewriter& graph, const Node& node) {
  const auto apply = [&](Function function, const std::vector<ValueId>& inputs) {
    const Instruction instruction{{function}, 0, is_binary(function) ? 1 : 0};
    return graph.add("Chain", inputs, program_attributes({instruction}));
  };
  const ValueId x = node.inputs[0];
  const ValueId axes =
      graph.add_constant(Tensor::from<int64_t>({1}, {node.attributes.integer("axis", -1)}));
  const ValueId shifted = apply(Function::subtract, {x, graph.add("ReduceMax", {x, axes})});
  const ValueId sum = graph.add("ReduceSum", {apply(Function::exp, {shifted}), axes});
  return {apply(Function::subtract, {shifted, apply(Function::log, {sum})})};
}

Rewriter::Replacement lower(Rewriter& graph, const Node& node) {
  if (node.outputs.size() != 1 || !is_float32(graph.info(node.outputs[0]))) return {};
  if (node.op == "Pow") return lower_power(graph, node);
  if (node.op == "LogSoftmax") return lower_log_softmax(graph, node);
  if (node.op == "ReduceL2" || node.op == "ReduceSumSquare") return lower_squares(graph, node);
  const std::optional<Formula> formula = formula_of(graph, node);
  if (!formula) return {};
  if (!is_binary(formula->function)) {
    return {graph.add("Chain", {node.inputs[0]}, program_attributes({{*formula}}))};
  }
  // Min and Max take any number of inputs.
  ValueId result = node.inputs[0];
  for (const ValueId next : std::span(node.inputs).subspan(1)) {
    result = result == next
                 ? graph.add("Chain", {next}, program_attributes({{*formula, 0, 0}}))
                 : graph.add("Chain", {result, next}, program_attributes({{*formula, 0, 1}}));
  }
  return {result};
}

}  // namespace

void lower_elementwise(Graph& graph) { Rewriter::apply(graph, lower); }

}  // namespace keener
