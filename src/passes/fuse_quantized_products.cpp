#include "ops/axes.h"
#include "ops/elements.h"
#include "ops/quantized_linear.h"
#include "passes/codings.h"
#include "passes/linear.h"
#include "passes/passes.h"

namespace keener {
namespace {

bool is_one_number(const Rewriter& graph, ValueId id) { return product(graph.info(id).shape) == 1; }

/// The node that makes `id`, if it turns bytes into float32.
const Node* dequantizer_of(const Rewriter& graph, ValueId id) {
  const Node* node = graph.producer(id);
  return node != nullptr && node->op == "DequantizeLinear" && is_float32(graph.info(id)) &&
                 is_byte(graph.info(node->inputs[0]).type) &&
                 is_float32(graph.info(node->inputs[1]))
             ? node
             : nullptr;
}

bool has_weights_by_channel(const Rewriter& graph, const Node& dequantizer, int64_t channel_axis) {
  if (!graph.reads_only_constants(dequantizer)) return false;
  const Attributes& attributes = dequantizer.attributes;
  return is_one_number(graph, dequantizer.inputs[1]) ||
         (attributes.integer("block_size", 0) == 0 &&
          normalize_axis(attributes.integer("axis", 1), graph.info(dequantizer.inputs[0]).rank()) ==
              channel_axis);
}

ValueId as_list(Rewriter& graph, ValueId id) {
  return id == no_value ? id : graph.add("Reshape", {id, graph.add_constant(list_of({-1}))});
}

/// Conv or MatMul, between a dequantised input and dequantised weights.
Rewriter::Replacement fuse_dequantizers(Rewriter& graph, const Node& node) {
  const bool is_conv = node.op == "Conv";
  const int64_t rank = graph.info(node.inputs[1]).rank();
  const Node* turn = graph.producer(node.inputs[1]);
  const bool is_turned = !is_conv && turn != nullptr && turn->op == "Transpose" &&
                         turn->attributes.integers("perm", {1, 0}) == Integers{1, 0};
  const Node* data = dequantizer_of(graph, node.inputs[0]);
  const Node* weights = dequantizer_of(graph, is_turned ? turn->inputs[0] : node.inputs[1]);
  if (data == nullptr || weights == nullptr || (is_conv ? rank > 4 : rank != 2) ||
      has_epilogue(node) || !is_one_number(graph, data->inputs[1]) ||
      !has_weights_by_channel(graph, *weights, is_conv || is_turned ? 0 : 1)) {
    return {};
  }
  const ValueId bytes =
      is_turned ? graph.add("Transpose", {weights->inputs[0]}) : weights->inputs[0];
  const ValueId scales =
      graph.add("Mul", {as_list(graph, data->inputs[1]), as_list(graph, weights->inputs[1])});
  return {graph.add("Quantized" + node.op,
                    {data->inputs[0], bytes, node.input(QuantizedInput::bias), no_value, scales,
                     data->input(2), as_list(graph, weights->input(2))},
                    node.attributes)};
}

/// A MatMul of two dequantised activations. Only one whose result is quantised too, since any other
/// may be part of an attention, which is faster whole.
Rewriter::Replacement fuse_computed_product(Rewriter& graph, const Node& quantizer) {
  const Node* product = graph.sole_producer(quantizer.inputs[0], "MatMul");
  if (product == nullptr || has_epilogue(*product) ||
      product->input(QuantizedInput::bias) != no_value)
    return {};
  const std::optional<CodedValue> left = coded_source(graph, product->inputs[0]);
  const std::optional<CodedValue> right = coded_source(graph, product->inputs[1]);
  if (!left || !right || graph.info(left->bytes).rank() < 2 || graph.info(right->bytes).rank() < 2)
    return {};
  if (graph.info(left->bytes).shape.back().number() > longest_safe_sum) return {};
  const ValueId scale =
      graph.add_constant(list_of(Reals{left->coding.scale * right->coding.scale}));
  const ValueId floats =
      graph.add("QuantizedMatMul",
                {left->bytes, right->bytes, no_value, no_value, scale,
                 add_zero_point(graph, left->coding), add_zero_point(graph, right->coding)});
  return {graph.add(quantizer.op, with_input(quantizer.inputs, 0, floats), quantizer.attributes)};
}

/// Integer sums that are cast to float32.
Rewriter::Replacement fuse_cast(Rewriter& graph, const Node& cast) {
  using Input = QuantizedInput;
  const Node* sums = graph.producer(cast.inputs[0]);
  if (sums == nullptr || !is_quantized_linear(sums->op) ||
      graph.reader_count(cast.inputs[0]) != 1 || sums->input(Input::scales) != no_value ||
      !is_float32(graph.info(cast.outputs[0]))) {
    return {};
  }
  const ValueId one = graph.add_constant(Tensor::from<float>({}, {1}));
  return {graph.add(sums->op, with_input(sums->inputs, Input::scales, one), sums->attributes)};
}

/// Those floats, times a factor for each channel that need not be a constant.
Rewriter::Replacement fuse_factor(Rewriter& graph, const Node& node) {
  for (const int side : {0, 1}) {
    const Node* linear = linear_producer(graph, node.inputs[side]);
    const ValueId factor = node.inputs[1 - side];
    if (linear == nullptr || graph.scalar(linear->input(QuantizedInput::scales)) != 1 ||
        has_epilogue(*linear) || linear->input(QuantizedInput::bias) != no_value ||
        !varies_by_channel_alone(graph, *linear, factor)) {
      continue;
    }
    return {graph.add(linear->op,
                      with_input(linear->inputs, QuantizedInput::scales, as_list(graph, factor)),
                      linear->attributes)};
  }
  return {};
}

}  // namespace

void fuse_quantized_products(Graph& graph) {
  Rewriter::apply(graph, [](Rewriter& rewriter, const Node& node) -> Rewriter::Replacement {
    if (node.op == "Conv" || node.op == "MatMul") return fuse_dequantizers(rewriter, node);
    if (node.op == "QuantizeLinear") return fuse_computed_product(rewriter, node);
    if (node.op == "Cast") return fuse_cast(rewriter, node);
    return node.op == "Mul" ? fuse_factor(rewriter, node) : Rewriter::Replacement();
  });
}

}  // namespace keener
