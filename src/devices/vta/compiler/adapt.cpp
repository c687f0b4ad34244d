#include "devices/vta/compiler/adapt.h"

#include <algorithm>

#include "base/copy.h"
#include "devices/vta/compiler/ending.h"
#include "devices/vta/compiler/patches.h"
#include "devices/vta/isa.h"
#include "ops/cast.h"
#include "ops/elements.h"
#include "ops/reduce.h"
#include "passes/codings.h"
#include "passes/linear.h"
#include "passes/passes.h"

namespace keener::vta {
namespace {

bool are_constants(const Rewriter& graph, const Node& node,
                   std::initializer_list<std::size_t> inputs) {
  return std::ranges::all_of(inputs, [&](std::size_t input) {
    return node.input(input) == no_value || graph.value(node.input(input)).constant;
  });
}

/// For a QuantizeLinear, of a mean over whole images of bytes, or of that mean's reshaping.
Rewriter::Replacement pool_whole_images(Rewriter& graph, const Node& quantizer) {
  const Node* mover = graph.producer(quantizer.inputs[0]);
  if (mover == nullptr) return {};
  const bool is_moved = only_picks(graph, *mover) && mover->outputs.size() == 1;
  const Node* mean =
      graph.sole_producer(is_moved ? mover->inputs[0] : quantizer.inputs[0], "ReduceMean");
  const std::optional<Coding> output = coding_of(graph, quantizer);
  if (mean == nullptr || !output || !are_constants(graph, *mean, {1})) return {};
  const std::optional<CodedValue> source = coded_source(graph, mean->inputs[0]);
  const Dims shape = graph.info(mean->inputs[0]).shape;
  if (!source || reduced_axes(mean->attributes, graph.constant(mean->input(1)), shape.size()) !=
                     std::vector{false, false, true, true}) {
    return {};
  }
  const std::optional<Shape> window = to_numbers(std::span(shape).subspan(2));
  if (!window || element_count(*window) == 0) return {};

  Attributes attributes{{"kernel_shape", *window}};
  Codings::set_input(attributes, 0, source->coding);
  Codings::set_output(attributes, *output);
  ValueId pooled = graph.add("QuantizedAveragePool", {source->bytes}, attributes);
  if (graph.info(mean->outputs[0]).rank() < std::ssize(shape))
    pooled = graph.add("Flatten", {pooled});
  if (!is_moved) return {pooled};
  return {graph.add(mover->op, with_input(mover->inputs, 0, pooled), mover->attributes)};
}

Rewriter::Replacement drop_null_zeros(Rewriter& graph, const Node& node) {
  const Tensor zeros = graph.constant(node.input(QuantizedInput::weight_zeros));
  if (!zeros || std::ranges::any_of(widen<int64_t>(zeros), std::identity())) return {};
  return {graph.add(node.op, with_input(node.inputs, QuantizedInput::weight_zeros, no_value),
                    node.attributes)};
}

/// Flattening takes an image channel by channel, which is not how the card keeps it. A window of
/// the image's size reads it where it lies.
Rewriter::Replacement convolve_flat_images(Rewriter& graph, const Node& node) {
  constexpr int64_t widest_image = 128;
  const Node* flattener = graph.producer(node.inputs[QuantizedInput::data]);
  if (node.op != "QuantizedMatMul" || has_residual(node) || flattener == nullptr ||
      (flattener->op != "Flatten" && flattener->op != "Reshape")) {
    return {};
  }
  const Dims& images = graph.info(flattener->inputs[0]).shape;
  const Tensor weights = graph.constant(node.inputs[QuantizedInput::weights]);
  const std::optional<Shape> image =
      images.size() == 4 ? to_numbers(std::span(images).subspan(1)) : std::nullopt;
  if (!image || graph.info(node.outputs[0]).rank() != 2 || weights.shape().size() != 2 ||
      element_count(*image) != weights.shape()[0] || image->front() < lanes ||
      image->front() == weights.shape()[0] || image->back() > widest_image) {
    return {};
  }
  const Tensor filters =
      gather_elements(weights, Layout::dense(weights.shape()).permuted(AxisOrder{1, 0}));
  Shape shape = *image;
  shape.insert(shape.begin(), weights.shape()[1]);
  std::vector<ValueId> inputs = with_input(node.inputs, QuantizedInput::data, flattener->inputs[0]);
  inputs[QuantizedInput::weights] = graph.add_constant(filters.reshaped(shape));
  return {graph.add("Flatten", {graph.add("QuantizedConv", inputs, node.attributes)})};
}

bool can_finish(const Rewriter& graph, const Node& node) {
  const ValueId residual = node.input(QuantizedInput::residual);
  // Open sizes that are equal in a run may differ here, so only numbers tell of a broadcast.
  const auto may_be_equal = [](const Dim& left, const Dim& right) {
    return left == right || (!left.is_number() && !right.is_number());
  };
  return Ending::of_sums(node.attributes, residual != no_value) &&
         are_constants(graph, node, {QuantizedInput::scales, QuantizedInput::bias}) &&
         (residual == no_value ||
          std::ranges::equal(graph.info(residual).shape, graph.info(node.outputs[0]).shape,
                             may_be_equal));
}

/// What ops/quantized_linear.h says follows the sums, in separate nodes.
ValueId finish_apart(Rewriter& graph, const Node& node, ValueId sums) {
  ValueId result = graph.add("Cast", {sums}, {{"to", onnx_code_of(DataType::float32)}});
  const auto apply = [&](const Formula& formula, ValueId other = no_value) {
    result =
        graph.add("Chain", other == no_value ? std::vector{result} : std::vector{result, other},
                  program_attributes({{formula, 0, other == no_value ? 0 : 1}}));
  };
  const auto by_channel = [&](std::size_t input) {
    Shape shape(graph.info(sums).rank() - channel_axis_of(graph, *graph.producer(sums)), 1);
    shape.front() = -1;
    return graph.add("Reshape", {node.inputs[input], graph.add_constant(list_of(shape))});
  };
  apply({Function::multiply}, by_channel(QuantizedInput::scales));
  if (node.input(QuantizedInput::bias) != no_value)
    apply({Function::add}, by_channel(QuantizedInput::bias));
  if (const std::optional<Rounding> rounding = read_rounding(node.attributes)) {
    apply({Function::clamp, rounding->low, rounding->high});
    result = graph.add("Round", {result});
    apply({Function::multiply}, graph.add_constant(Tensor::from<float>({}, {rounding->factor})));
  }

  const auto [activation, residual_last] = Epilogue::read(node.attributes);
  if (has_activation(node) && residual_last) apply(activation);
  if (has_residual(node)) {
    const ValueId residual = node.inputs[QuantizedInput::residual];
    const auto coding = Codings::of_input(node.attributes, QuantizedInput::residual);
    apply({Function::add},
          coding ? add_conversion(graph, "DequantizeLinear", residual, *coding) : residual);
  }
  if (has_activation(node) && !residual_last) apply(activation);
  const std::optional<Coding> output = Codings::of_output(node.attributes);
  return output ? add_conversion(graph, "QuantizeLinear", result, *output) : result;
}

Rewriter::Replacement leave_finish_to_host(Rewriter& graph, const Node& node) {
  if (node.input(QuantizedInput::scales) == no_value || can_finish(graph, node)) return {};
  Attributes window;
  for (const char* name : {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}) {
    if (node.attributes.has(name)) window.set(name, node.attributes.entries().at(name));
  }
  std::vector<ValueId> inputs = node.inputs;
  for (const std::size_t input :
       {QuantizedInput::bias, QuantizedInput::residual, QuantizedInput::scales}) {
    inputs[input] = no_value;
  }
  return {finish_apart(graph, node, graph.add(node.op, inputs, window))};
}

}  // namespace

void adapt_graph(Graph& graph) {
  const auto rewrite_products = [&](const Rewriter::Rule& rule) {
    Rewriter::apply(graph, [&](Rewriter& rewriter, const Node& node) {
      const bool is_for_card = is_quantized_linear(node.op) &&
                               are_constants(rewriter, node,
                                             {QuantizedInput::weights, QuantizedInput::data_zero,
                                              QuantizedInput::weight_zeros});
      return is_for_card ? rule(rewriter, node) : Rewriter::Replacement();
    });
  };
  Rewriter::apply(graph, [](Rewriter& rewriter, const Node& node) {
    return node.op == "QuantizeLinear" ? pool_whole_images(rewriter, node)
                                       : Rewriter::Replacement();
  });
  rewrite_products(drop_null_zeros);
  rewrite_products(convolve_flat_images);
  rewrite_products(convolve_patches);
  rewrite_products(leave_finish_to_host);
  merge_chains(graph);
  fuse_codings(graph);
}

}  // namespace keener::vta
