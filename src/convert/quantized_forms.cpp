#include "convert/quantized_forms.h"

#include "ops/cast.h"
#include "ops/elements.h"
#include "ops/quantized_linear.h"
#include "passes/codings.h"

namespace keener::converter {
namespace {

bool has_one_scale(const Graph& graph, ValueId scale) {
  const ValueInfo& info = graph.values[scale].info;
  return info.is_known() && product(info.shape) == 1;
}

void add_dequantized_layer(const Node& node, Graph& graph) {
  const auto add = [&](std::string op, std::vector<ValueId> inputs, Attributes attributes = {}) {
    const ValueId result = graph.add_value("");
    graph.nodes.push_back(
        {std::move(op), std::move(inputs), {result}, std::move(attributes), node.origins});
    return result;
  };
  const std::vector<ValueId>& in = node.inputs;
  const bool is_conv = node.op == "QLinearConv";
  const Attributes by_channel{{"axis", int64_t{is_conv ? 0 : -1}}};
  std::vector<ValueId> operands{add("DequantizeLinear", {in[0], in[1], in[2]}),
                                add("DequantizeLinear", {in[3], in[4], in[5]}, by_channel)};
  if (const ValueId bias = node.input(8); bias != no_value) {
    operands.push_back(add("DequantizeLinear", {bias, add("Mul", {in[1], in[4]})}, by_channel));
  }
  add("QuantizeLinear",
      {add(is_conv ? "Conv" : "MatMul", operands, node.attributes), in[6], in[7]});
  graph.nodes.back().outputs = node.outputs;
}

Rewriter::Replacement in_floats(Rewriter& graph, const Node& product) {
  using Input = QuantizedInput;
  const bool is_conv = product.op == "QuantizedConv";
  const auto centred = [&](std::size_t input, std::size_t zero_input) {
    const ValueId zero = product.input(zero_input);
    Tensor ones(DataType::float32,
                zero == no_value ? Shape() : to_numbers(graph.info(zero).shape).value_or(Shape()));
    fill_with(1, ones);
    return graph.add("DequantizeLinear", {product.inputs[input], graph.add_constant(ones), zero},
                     {{"axis", int64_t{is_conv ? 0 : -1}}});
  };
  const ValueId sums = graph.add(
      is_conv ? "Conv" : "MatMul",
      {centred(Input::data, Input::data_zero), centred(Input::weights, Input::weight_zeros)},
      product.attributes);
  return {graph.add("Cast", {sums}, {{"to", onnx_code_of(DataType::int32)}, {"is_whole", 1}})};
}

Rewriter::Replacement between_conversions(Rewriter& graph, const Node& mover) {
  const Node* quantizer = graph.producer(mover.inputs[0]);
  if (quantizer == nullptr || quantizer->op != "QuantizeLinear") return {};
  const std::optional<Coding> coding = coding_of(graph, *quantizer);
  if (!coding) return {};
  Node moved{mover.op, mover.inputs, {}, mover.attributes};
  moved.inputs[0] = add_conversion(graph, "DequantizeLinear", mover.inputs[0], *coding);
  Rewriter::Replacement outputs = graph.add(std::move(moved), mover.outputs.size());
  for (ValueId& id : outputs) id = add_conversion(graph, "QuantizeLinear", id, *coding);
  return outputs;
}

}  // namespace

void dequantize_qlinear_layers(Graph& graph) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    const bool is_plain_product = node.op == "QLinearMatMul" &&
                                  has_one_scale(graph, node.inputs[1]) &&
                                  graph.values[node.inputs[4]].info.rank() <= 1;
    if (node.op == "QLinearConv" || is_plain_product) {
      add_dequantized_layer(node, graph);
    } else {
      graph.nodes.push_back(std::move(node));
    }
  }
}

void dequantize_the_rest(Graph& graph) {
  Rewriter::apply(graph, [](Rewriter& rewriter, const Node& node) {
    if (is_quantized_linear(node.op)) return in_floats(rewriter, node);
    return only_picks(rewriter, node) ? between_conversions(rewriter, node)
                                      : Rewriter::Replacement();
  });
}

}  // namespace keener::converter
