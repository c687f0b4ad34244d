#include "quantize/assemble.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "ops/elements.h"
#include "quantize/probe.h"

namespace keener::quantizer {
namespace {

using onnx::DraftNode;

bool all_zero(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return value == 0; });
}

class Assembler {
 public:
  Assembler(const Network& network, const Calibration& calibration)
      : network_(network),
        calibration_(calibration),
        draft_(network.skeleton),
        fresh_(draft_.graph) {
    draft_.graph.nodes.clear();
  }

  std::string fresh_name(const std::string& wish) { return fresh_(wish); }

  void add(DraftNode node) { draft_.graph.nodes.push_back(std::move(node)); }

  /// The name of the tensor's value after a round trip through its grid.
  std::string rounded(const std::string& name) {
    if (const auto known = rounded_.find(name); known != rounded_.end()) return known->second;
    const Grid grid = calibration_.grids.at(name);
    const std::string scale = constant(name + "_scale", Tensor::from<float>({}, {grid.scale}));
    const std::string zero_point =
        constant(name + "_zero_point", Tensor::from<std::uint8_t>({}, {grid.zero_point}));
    const std::string levels = fresh_(name + "_quantized");
    const std::string result = fresh_(name + "_dequantized");
    add({"QuantizeLinear", {name, scale, zero_point}, {levels}});
    add({"DequantizeLinear", {levels, scale, zero_point}, {result}});
    return rounded_[name] = result;
  }

  void add_in_float(DraftNode node, const Layer& layer) {
    std::string& weights = float_weights_[layer.weights.values.data()];
    if (weights.empty()) weights = constant(layer.name + "_weight", layer.weights.values);
    node.inputs.push_back(weights);
    if (all_zero(layer.bias)) return add(std::move(node));
    add_with_bias(std::move(node), constant(layer.name + "_bias", list_of(layer.bias)));
  }

  /// `node` still reads the float input.
  void add_in_int8(DraftNode node, std::size_t layer_index) {
    const Layer& layer = network_.layers[layer_index];
    const float input_scale = calibration_.grids.at(node.input(0)).scale;
    const Levels weights = quantize_weights(layer.weights, layer.bias, input_scale);
    node.inputs = {rounded(node.input(0)),
                   dequantized(layer.name + "_weight", weights, layer.weights.axis)};

    std::vector<float> bias = layer.bias;
    if (!calibration_.corrections.empty()) {
      std::ranges::transform(bias, calibration_.corrections[layer_index], bias.begin(),
                             std::plus());
    }
    if (all_zero(bias)) return add(std::move(node));
    const std::string name = layer.name + "_bias";
    // Runtimes take an integer bias only as an operand of the layer itself.
    const std::string operand =
        node.is("MatMul") ? constant(name, list_of(bias))
                          : dequantized(name, quantize_bias(bias, weights.scales, input_scale), 0);
    add_with_bias(std::move(node), operand);
  }

  onnx::Draft finish() { return std::move(draft_); }

 private:
  std::string constant(const std::string& wish, Tensor tensor) {
    std::string name = fresh_(wish);
    draft_.graph.constants[name] = std::move(tensor);
    return name;
  }

  /// Layers that shared their float weights get a copy each. ONNX Runtime cannot open a model in
  /// which they share integers, once it is told not to saturate.
  std::string dequantized(const std::string& name, const Levels& levels, int64_t axis) {
    // It is the default, but some runtimes fuse a layer only if the zero point is given.
    Tensor zeros(levels.integers.type(), {std::ssize(levels.scales)});
    fill_with(0.0, zeros);
    std::string result = fresh_(name);
    add({"DequantizeLinear",
         {constant(name + "_quantized", levels.integers),
          constant(name + "_scale", list_of(levels.scales)), constant(name + "_zero_point", zeros)},
         {result},
         {{"axis", axis}}});
    return result;
  }

  void add_with_bias(DraftNode node, const std::string& bias) {
    if (!node.is("MatMul")) {
      node.inputs.push_back(bias);
      return add(std::move(node));
    }
    const std::string result = node.outputs.front();
    const std::string product = fresh_(result + "_product");
    node.outputs = {product};
    add(std::move(node));
    add({"Add", {product, bias}, {result}});
  }

  const Network& network_;
  const Calibration& calibration_;
  onnx::Draft draft_;
  onnx::FreshNames fresh_;
  std::unordered_map<std::string, std::string> rounded_;
  /// From the address of their elements to their name, so that layers go on sharing them.
  std::unordered_map<const void*, std::string> float_weights_;
};

}  // namespace

onnx::Draft assemble_float(const Network& network) {
  return assemble(network, {}, Choice(network.layers.size(), false));
}

onnx::Draft assemble(const Network& network, const Calibration& calibration, const Choice& choice) {
  const Placement placement = place(network, choice);
  const std::vector<DraftNode>& nodes = network.skeleton.graph.nodes;
  Assembler assembler(network, calibration);
  std::size_t layer = 0;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    DraftNode node = nodes[index];
    const bool is_layer = layer < choice.size() && network.layers[layer].node == index;
    if (is_layer && choice[layer]) {
      assembler.add_in_int8(std::move(node), layer++);
      continue;
    }
    for (std::string& name : node.inputs) {
      if (placement.reads_quantized(index, name)) name = assembler.rounded(name);
    }
    if (is_layer) {
      assembler.add_in_float(std::move(node), network.layers[layer++]);
    } else {
      assembler.add(std::move(node));
    }
  }
  return assembler.finish();
}

onnx::Draft assemble_twins(const Network& network, const Calibration& calibration) {
  const std::vector<DraftNode>& nodes = network.skeleton.graph.nodes;
  Assembler assembler(network, calibration);
  std::vector<std::string> results;
  std::size_t layer = 0;
  for (std::size_t index = 0; layer < network.layers.size(); ++index) {
    DraftNode node = nodes[index];
    if (network.layers[layer].node != index) {
      assembler.add(std::move(node));
      continue;
    }
    assembler.add_in_float(node, network.layers[layer]);
    results.push_back(node.outputs.front());
    results.push_back(assembler.fresh_name(results.back() + "_twin"));
    node.outputs = {results.back()};
    assembler.add_in_int8(std::move(node), layer++);
  }
  return with_outputs(assembler.finish(), results);
}

}  // namespace keener::quantizer
