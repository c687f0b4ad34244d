// QuantizeLinear and DequantizeLinear. A pair of them, or the latter on constants, is a line of
// graph.quant. Anything else is arithmetic.
#include <algorithm>

#include "base/layout.h"
#include "convert/rules.h"
#include "ops/axes.h"
#include "ops/elements.h"

namespace keener::converter {
namespace {

enum ConversionInput : std::size_t { converted_input, scale_input, zero_input };

/// Constant parameters: one of each, or one for each position along `axis`.
struct Quantization {
  DataType type = DataType::undefined;
  std::vector<double> scales;
  Integers zeros;
  int64_t axis = 0;

  bool operator==(const Quantization&) const = default;
};

std::optional<Quantization> quantization_of(const Transcript& transcript, const Node& node) {
  const bool quantizes = node.op == "QuantizeLinear";
  if (!quantizes && node.op != "DequantizeLinear") return std::nullopt;
  const Tensor scales = transcript.constant(node.inputs[scale_input]);
  const Tensor zeros = transcript.constant(node.input(zero_input));
  if (!scales || (node.input(zero_input) != no_value && !zeros) ||
      (scales.size() > 1 && node.attributes.integer("block_size", 0) != 0)) {
    return std::nullopt;
  }
  const ValueInfo& codes =
      transcript.graph.values[quantizes ? node.outputs[0] : node.inputs[0]].info;
  Quantization result{codes.type, widen<double>(scales),
                      zeros ? widen<int64_t>(zeros) : Integers(scales.size())};
  if (scales.size() > 1)
    result.axis = normalize_axis(node.attributes.integer("axis", 1), codes.rank());
  const auto is_usable = [](double scale) { return std::isfinite(scale) && scale > 0; };
  return std::ranges::all_of(result.scales, is_usable) ? std::optional(result) : std::nullopt;
}

/// One number if all are alike, and else a list in one more bracket for each axis before `axis`.
template <typename Number>
std::string parameter_text(const std::vector<Number>& numbers, int64_t axis) {
  const auto text_of = [](Number number) {
    return std::is_integral_v<Number> ? std::to_string(number)
                                      : real_text(static_cast<float>(number));
  };
  if (std::ranges::count(numbers, numbers[0]) == std::ssize(numbers)) return text_of(numbers[0]);
  std::vector<std::string> items;
  for (const Number number : numbers) items.push_back(text_of(number));
  return std::string(axis + 1, '[') + joined_by_commas(items) + std::string(axis + 1, ']');
}

std::string line_for(const Quantization& quantization) {
  return fmt::format(
      "zero_point_linear_quantize(zero_point = {}, scale = {}, bits = {}, signed = {}, "
      "symmetric = false)",
      parameter_text(quantization.zeros, quantization.axis),
      parameter_text(quantization.scales, quantization.axis), 8 * size_of(quantization.type),
      is_signed_integer(quantization.type));
}

/// The scale or the zero point, ready to broadcast.
Term spread_parameter(Site& site, std::size_t input) {
  if (element_count(site.shape(input)) == 1) return site.shaped(input, Shape(site.rank(0), 1));
  if (site.attributes().integer("block_size", 0) != 0) {
    cannot_express("NNEF quantises no activations in blocks");
  }
  const int64_t axis = normalize_axis(site.attributes().integer("axis", 1), site.rank(0));
  return site.shaped(input, with_rank(site.shape(input), axis + 1));
}

Term write_quantize(Site& site) {
  Term codes = site.call("div", {site.scalars(0), spread_parameter(site, scale_input)});
  codes = site.call("round_to_even", {codes});
  if (site.has(zero_input)) codes = site.call("add", {codes, spread_parameter(site, zero_input)});
  const double count = std::exp2(8 * size_of(site.result_type()));
  const double lowest = is_signed_integer(site.result_type()) ? -count / 2 : 0;
  return site.call("clamp", {codes, site.number(lowest), site.number(lowest + count - 1)});
}

Term write_dequantize(Site& site) {
  Transcript& transcript = site.transcript;
  const ValueId codes = site.node.inputs[converted_input];
  const Node* quantizer = transcript.producer(codes);
  const std::optional<Quantization> own = quantization_of(transcript, site.node);
  if (own && quantizer != nullptr && quantization_of(transcript, *quantizer) == own) {
    const ValueId floats = quantizer->inputs[converted_input];
    Term x = transcript.term(floats, Primitive::scalar, site.shape(0));
    // A line holds for all who read the tensor.
    if (!transcript.is_private(floats) || !transcript.script.can_quantize(x)) {
      x = site.call("copy", {x});
    }
    transcript.script.quantize(x, line_for(*own));
    return x;
  }
  Term x = site.scalars(0);
  if (site.has(zero_input)) x = site.call("sub", {x, spread_parameter(site, zero_input)});
  return site.call("mul", {x, spread_parameter(site, scale_input)});
}

constexpr auto quantized_table = std::to_array<Rule>({
    {"QuantizeLinear", write_quantize},
    {"DequantizeLinear", write_dequantize},
});

}  // namespace

bool holds_quantized_weights(const Transcript& transcript, const Node& node) {
  return node.op == "DequantizeLinear" && transcript.graph.values[node.inputs[0]].constant &&
         quantization_of(transcript, node);
}

Term quantized_weights(Transcript& transcript, const Node& node, const Shape& shape) {
  if (!holds_quantized_weights(transcript, node)) return {};
  const Tensor codes = transcript.constant(node.inputs[0]);
  Quantization quantization = quantization_of(transcript, node).value();
  // In any other shape, the axis of the scales could be lost.
  if (with_rank(codes.shape(), shape.size()) != shape) return {};
  quantization.axis += std::ssize(shape) - std::ssize(codes.shape());
  const Term term = transcript.script.variable(transcript.graph.values[node.inputs[0]].name,
                                               codes.reshaped(shape), Primitive::scalar);
  transcript.script.quantize(term, line_for(quantization));
  return term;
}

Rules quantized_rules() { return quantized_table; }

}  // namespace keener::converter
