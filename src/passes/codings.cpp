#include "passes/codings.h"

#include <algorithm>
#include <array>

#include "ops/elements.h"
#include "ops/quantized_linear.h"
#include "passes/linear.h"

namespace keener {

std::optional<Coding> coding_of(const Rewriter& graph, const Node& node) {
  const bool quantizes = node.op == "QuantizeLinear";
  if (!quantizes && node.op != "DequantizeLinear") return std::nullopt;
  const ValueInfo& floats = graph.info(quantizes ? node.inputs[0] : node.outputs[0]);
  const ValueInfo& bytes = graph.info(quantizes ? node.outputs[0] : node.inputs[0]);
  // Within these, no byte's value overflows or is flushed to zero.
  constexpr float least_scale = 1e-30F;
  constexpr float most_scale = 1e30F;
  const float scale = graph.scalar(node.inputs[1]).value_or(0);
  if (!is_float32(floats) || !is_byte(bytes.type) || node.attributes.integer("precision", 0) != 0 ||
      !(scale > least_scale && scale < most_scale)) {
    return std::nullopt;
  }
  Coding coding{.scale = scale, .is_signed = bytes.type == DataType::int8};
  if (node.input(2) == no_value) return coding;
  const Tensor& zero = graph.info(node.input(2)).tensor;
  if (!zero) return std::nullopt;
  coding.zero = static_cast<int>(widen<int64_t>(zero).front());
  return coding;
}

std::optional<CodedValue> coded_source(const Rewriter& graph, ValueId id) {
  const Node* node = graph.producer(id);
  if (node == nullptr || node->op != "DequantizeLinear" || graph.value(node->inputs[0]).constant) {
    return std::nullopt;
  }
  const std::optional<Coding> coding = coding_of(graph, *node);
  return coding ? std::optional(CodedValue{node->inputs[0], *coding}) : std::nullopt;
}

bool only_picks(const Rewriter& graph, const Node& node) {
  constexpr std::array movers{"Flatten", "Reshape",   "Slice",    "Split",
                              "Squeeze", "Transpose", "Unsqueeze"};
  constexpr int64_t image_rank = 4;
  if (node.op != "MaxPool") return std::ranges::count(movers, node.op) > 0;
  return graph.info(node.inputs[0]).rank() <= image_rank;
}

ValueId add_zero_point(Rewriter& graph, const Coding& coding) {
  return graph.add_constant(zero_point_of(coding));
}

ValueId add_conversion(Rewriter& graph, std::string op, ValueId id, const Coding& coding) {
  const ValueId scale = graph.add_constant(Tensor::from<float>({}, {coding.scale}));
  return graph.add(std::move(op), {id, scale, add_zero_point(graph, coding)});
}

std::optional<Node> in_units_of(Rewriter& graph, const Node& linear, float unit) {
  using Input = QuantizedInput;
  Epilogue epilogue = Epilogue::read(linear.attributes);
  std::optional<Coding> residual = Codings::of_input(linear.attributes, Input::residual);
  std::optional<Rounding> rounding = read_rounding(linear.attributes);
  const auto is_variable = [&](std::size_t input) {
    return linear.input(input) != no_value && !graph.value(linear.input(input)).constant;
  };
  if ((has_activation(linear) && epilogue.activation.function != Function::clamp) ||
      (has_residual(linear) && !residual) || is_variable(Input::scales) ||
      is_variable(Input::bias)) {
    return std::nullopt;
  }

  Node scaled = linear;
  epilogue.activation.alpha /= unit;
  epilogue.activation.beta /= unit;
  epilogue.write(scaled.attributes);
  if (residual) {
    residual->scale /= unit;
    Codings::set_input(scaled.attributes, Input::residual, *residual);
  }
  if (rounding) {
    rounding->factor /= unit;
    write_rounding(*rounding, scaled.attributes);
    return scaled;
  }
  for (const std::size_t input : {Input::scales, Input::bias}) {
    if (linear.input(input) == no_value) continue;
    Tensor list = graph.constant(linear.input(input)).clone();
    for (float& value : list.values<float>()) value /= unit;
    scaled.inputs[input] = graph.add_constant(std::move(list));
  }
  return scaled;
}

}  // namespace keener
