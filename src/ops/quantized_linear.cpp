#include "ops/quantized_linear.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/axes.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/formula.h"
#include "ops/rules.h"

namespace keener {
namespace {

/// What tells the two apart.
struct Linear {
  std::string_view plain;
  /// Where the channels are. Negative from the end.
  int64_t weights_axis;
  int64_t result_axis;
};

constexpr Linear convolution_kind{"Conv", 0, 1};
constexpr Linear product_kind{"MatMul", -1, -1};

void require_bytes(const ValueInfo& input) {
  if (!is_byte(input.type)) reject("an input is {}, but must be 8-bit", name_of(input.type));
}

void require_one_or_each(const ValueInfo& list, const Dim& channels, std::string_view what) {
  const Dim count = product(list.shape);
  if (count.is_number() && count != 1) require_shape(list, {channels}, what);
}

template <const Linear& kind>
Results infer_quantized(const ShapeQuery& query) {
  using Input = QuantizedInput;
  require_bytes(query[Input::data]);
  require_bytes(query[Input::weights]);
  require_min_rank(query[Input::weights], 2, "the weights");
  const Dims& weights = query[Input::weights].shape;
  const Dim channels = weights[normalize_axis(kind.weights_axis, std::ssize(weights))];
  if (query.has(Input::data_zero)) {
    require_same_type(query[Input::data], query[Input::data_zero]);
    require_one_element(query[Input::data_zero], "the input's zero point");
  }
  if (query.has(Input::weight_zeros)) {
    require_same_type(query[Input::weights], query[Input::weight_zeros]);
    require_one_or_each(query[Input::weight_zeros], channels, "the weights' zero points");
  }

  const ValueInfo data{DataType::float32, query[Input::data].shape};
  const ValueInfo filters{DataType::float32, weights};
  const ValueInfo residual =
      query.has(Input::residual) ? decoded_input(query, Input::residual) : ValueInfo();
  const std::array inputs{&data, &filters, query.has(Input::bias) ? &query[Input::bias] : nullptr,
                          residual.is_known() ? &residual : nullptr};
  ValueInfo result = find_operator(kind.plain)->infer({query.attributes, inputs})[0];
  if (!query.has(Input::scales)) {
    if (query.has(Input::bias) || query.has(Input::residual)) reject("it has no scales");
    return single(DataType::int32, std::move(result.shape));
  }
  require_same_type(query[Input::scales], result);
  require_one_or_each(query[Input::scales], channels, "the scales");
  read_rounding(query.attributes);
  return single(encoded_output(query, std::move(result)));
}

/// A list in the shape that broadcasts it along `axis` of `tensor`.
Tensor along(const Tensor& list, const Tensor& tensor, int64_t axis) {
  const int64_t rank = std::ssize(tensor.shape());
  Shape shape(rank - normalize_axis(axis, rank), 1);
  shape.front() = static_cast<int64_t>(list.size());
  return list.reshaped(shape);
}

Tensor centred(const Call& call, std::size_t input, std::size_t zeros, int64_t axis) {
  Tensor values = converted(call[input], DataType::float64);
  if (!call.has(zeros)) return values;
  return evaluate_one("Sub", {values, along(converted(call[zeros], values.type()), values, axis)});
}

template <const Linear& kind>
Tensor exact_sums(const Call& call) {
  using Input = QuantizedInput;
  Attributes window = call.attributes;
  window.erase("activation");
  // Doubles hold any such sum exactly.
  return evaluate_one(kind.plain,
                      {centred(call, Input::data, Input::data_zero, 0),
                       centred(call, Input::weights, Input::weight_zeros, kind.weights_axis)},
                      window);
}

template <const Linear& kind>
void compute_quantized(const Call& call) {
  using Input = QuantizedInput;
  const Tensor sums = exact_sums<kind>(call);
  if (!call.has(Input::scales)) {
    return copy_all(converted(converted(sums, DataType::int64), DataType::int32), call.outputs[0]);
  }

  Tensor result = evaluate_one("Mul", {converted(sums, DataType::float32),
                                       along(call[Input::scales], sums, kind.result_axis)});
  if (call.has(Input::bias)) {
    result = evaluate_one("Add", {result, along(call[Input::bias], sums, kind.result_axis)});
  }
  if (const std::optional<Rounding> rounding = read_rounding(call.attributes)) {
    for (float& value : result.values<float>()) {
      value = std::nearbyint(std::min(std::max(rounding->low, value), rounding->high));
      value *= rounding->factor;
    }
  }
  std::array<Tensor, Input::residual + 1> inputs;
  if (call.has(Input::residual)) inputs.back() = decoded_input(call, Input::residual);
  Tensor finished(DataType::float32, call.outputs[0].shape());
  compute_epilogue({call.attributes, inputs, {&finished, 1}}, result);
  encode_output(call, finished);
}

bool has_one_element(const Expr& x) { return !x || product(x.info().shape) == 1; }

/// ONNX lists a left side's scales and zero points by row.
Expr as_column(const Expr& list) {
  return list && !has_one_element(list) && list.rank() == 1 ? list.unsqueezed({1}) : list;
}

Expr integer_product(const QuantizedExpr& left, const QuantizedExpr& right) {
  if (has_one_element(left.zero) && (!right.zero || right.zero.rank() <= 1) &&
      right.bytes.rank() >= 2) {
    return left.bytes.then("QuantizedMatMul", {right.bytes, {}, {}, {}, left.zero, right.zero});
  }
  const auto widened = [](const Expr& bytes, const Expr& zero) {
    require_bytes(bytes.info());
    const Expr wide = bytes.cast(DataType::int32);
    return zero ? wide - zero.cast(DataType::int32) : wide;
  };
  return widened(left.bytes, as_column(left.zero))
      .then("MatMul", {widened(right.bytes, right.zero)});
}

Expr scaled_sums(Expr sums, const Expr& scales, const Expr& bias) {
  sums = sums.cast(DataType::float32) * scales;
  return bias ? sums + bias.cast(DataType::float32) * scales : sums;
}

Expr scale_of(const QuantizedExpr& x) {
  const Expr scale = x.scale.cast(DataType::float32);
  return has_one_element(scale) ? scale.reshaped({}) : scale;
}

void expand_dynamic_quantize(Expansion& node) {
  const auto [bytes, scale, zero] = dynamically_quantized(node[0]);
  node.give(0, bytes);
  node.give(1, scale);
  node.give(2, zero);
}

void expand_matmul_integer(Expansion& node) {
  node.give(0, integer_product({node[0], {}, node[2]}, {node[1], {}, node[3]}));
}

void expand_conv_integer(Expansion& node) {
  node.give(
      0, node[0].then("QuantizedConv", {node[1], {}, {}, {}, node[2], node[3]}, node.attributes()));
}

/// By the output's scale and zero point, which both of ONNX's QLinear operators have here.
void give_quantized(Expansion& node, const Expr& result) {
  node.give(0, result.then("QuantizeLinear", {node[6].cast(DataType::float32), node[7]}));
}

void expand_qlinear_matmul(Expansion& node) {
  give_quantized(node, scaled_product({node[0], node[1], node[2]}, {node[3], node[4], node[5]}));
}

void expand_qlinear_conv(Expansion& node) {
  const QuantizedExpr x{node[0], node[1], node[2]};
  const QuantizedExpr w{node[3], node[4], node[5]};
  const Expr sums =
      x.bytes.then("QuantizedConv", {w.bytes, {}, {}, {}, x.zero, w.zero}, node.attributes());
  const auto by_channel = [&](const Expr& list) {
    std::vector<Size> shape(sums.rank() - 1, int64_t{1});
    shape.front() = int64_t{-1};
    return list ? list.reshaped(shape) : list;
  };
  give_quantized(node,
                 scaled_sums(sums, by_channel(scale_of(x) * scale_of(w)), by_channel(node[8])));
}

template <const Linear& kind>
constexpr Operator quantized_operator(std::string_view name) {
  return {.name = name,
          .min_inputs = 2,
          .max_inputs = QuantizedInput::weight_zeros + 1,
          .infer = infer_quantized<kind>,
          .compute = compute_quantized<kind>};
}

constexpr std::string_view window_attributes = "auto_pad dilations group kernel_shape pads strides";

constexpr std::array quantized_linear_family{
    compound("DynamicQuantizeLinear", expand_dynamic_quantize, {1, 1, 3}),
    compound("MatMulInteger", expand_matmul_integer, {2, 4}),
    compound("ConvInteger", expand_conv_integer, {2, 4}, window_attributes),
    compound("QLinearMatMul", expand_qlinear_matmul, {8, 8}),
    compound("QLinearConv", expand_qlinear_conv, {8, 9}, window_attributes),
};

}  // namespace

extern const Operator quantized_conv_operator =
    quantized_operator<convolution_kind>("QuantizedConv");
extern const Operator quantized_matmul_operator =
    quantized_operator<product_kind>("QuantizedMatMul");

Family quantized_linear_operators() { return quantized_linear_family; }

std::optional<Rounding> read_rounding(const Attributes& attributes) {
  const auto* fields = attributes.find<Reals>("rounding");
  if (fields == nullptr) return std::nullopt;
  if (fields->size() != 3) reject("its rounding must have two bounds and a factor");
  return Rounding{(*fields)[0], (*fields)[1], (*fields)[2]};
}

void write_rounding(const Rounding& rounding, Attributes& attributes) {
  attributes.set("rounding", Reals{rounding.low, rounding.high, rounding.factor});
}

QuantizedExpr dynamically_quantized(const Expr& x) {
  require_type(x.info(), Types::floats);
  const Integers axes = row_major_order(x.rank());
  const Expr low = x.reduced("ReduceMin", axes, false).then("Min", {x.scalar(0)});
  const Expr spread = x.reduced("ReduceMax", axes, false).then("Max", {x.scalar(0)}) - low;
  const Expr is_flat = spread.then("Equal", {x.scalar(0)});
  const Expr scale = is_flat.then("Where", {x.scalar(1), spread / UINT8_MAX});
  const Expr zero = low.then("Neg").then("QuantizeLinear", {scale});
  return {x.then("QuantizeLinear", {scale, zero}), scale, zero};
}

Expr scaled_product(const QuantizedExpr& left, const QuantizedExpr& right, const Expr& bias) {
  return scaled_sums(integer_product(left, right), as_column(scale_of(left)) * scale_of(right),
                     bias);
}

}  // namespace keener
