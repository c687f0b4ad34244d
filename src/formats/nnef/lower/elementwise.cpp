// Element-wise operations and activations.
#include <algorithm>
#include <cmath>

#include "formats/nnef/counterparts.h"
#include "formats/nnef/lower/operations.h"

namespace keener::nnef {
namespace {

std::string onnx_name(std::span<const Counterpart> table, const Arguments& call) {
  return std::string(std::ranges::find(table, call.operation(), &Counterpart::nnef)->onnx);
}

Lowered lower_unary(const Arguments& call) {
  return {call.tensor("x").then(onnx_name(unary_counterparts, call))};
}

Lowered lower_binary(const Arguments& call) {
  const std::vector<Expr> both = call.aligned({"x", "y"});
  return {both[0].then(onnx_name(binary_counterparts, call), {both[1]})};
}

Lowered lower_not_equal(const Arguments& call) {
  const std::vector<Expr> both = call.aligned({"x", "y"});
  if (both[0].id() == both[1].id()) return {both[0].then("IsNaN")};
  return {both[0].then("Equal", {both[1]}).then("Not")};
}

Lowered lower_select(const Arguments& call) {
  const std::vector<Expr> all = call.aligned({"condition", "true_value", "false_value"});
  if (all[1].type() != DataType::boolean) return {all[0].then("Where", {all[1], all[2]})};
  // ONNX Runtime has no Where for truth values.
  return {all[0].then("And", {all[1]}).then("Or", {all[0].then("Not").then("And", {all[2]})})};
}

Lowered lower_clamp(const Arguments& call) {
  const std::vector<Expr> all = call.aligned({"x", "a", "b"});
  const auto number = [](const Expr& bound) {
    const Tensor known = bound.info().tensor;
    return known && bound.rank() == 0 ? known.values<float>()[0] : NAN;
  };
  // Where the bounds cross, Clip takes the upper one and NNEF the lower.
  if (number(all[1]) <= number(all[2])) return {all[0].then("Clip", {all[1], all[2]})};
  return {clamped(all[0], all[1], all[2])};
}

Lowered lower_prelu(const Arguments& call) {
  const std::vector<Expr> both = call.aligned({"x", "alpha"});
  const Expr &x = both[0], &slope = both[1];
  if (broadcast_shapes(x.info().shape, slope.info().shape) == x.info().shape) {
    return {x.then("PRelu", {slope})};
  }
  return {x.then("Less", {x.scalar(0)}).then("Where", {slope * x, x})};
}

Lowered lower_add_n(const Arguments& call) {
  const std::vector<Expr> terms = call.builder().aligned(call.tensors("x"));
  if (terms.empty()) return {call.builder().tensor(Datum(0.0))};
  Expr sum = terms.front();
  for (const Expr& term : std::span(terms).subspan(1)) sum = sum + term;
  return {sum};
}

Lowered lower_cast(const Arguments& call) {
  const Expr x = call.tensor("input");
  const bool rounds_down = x.type() == DataType::float32 && call.generic_type() == DataType::int64;
  return {(rounds_down ? x.then("Floor") : x).cast(call.generic_type())};
}

Attribute real_attribute(const Arguments& call, std::string_view name) {
  return call.tensor(name).info().tensor.values<float>()[0];
}

template <Expr (*function)(const Expr& x, const Arguments& call)>
Lowered of_x(const Arguments& call) {
  return {function(call.tensor("x"), call)};
}

Expr same(const Expr& x, const Arguments& /*call*/) { return x; }
Expr nearest_whole(const Expr& x, const Arguments& /*call*/) { return rounded(x); }
Expr square(const Expr& x, const Arguments& /*call*/) { return x * x; }
Expr inverse_square(const Expr& x, const Arguments& /*call*/) { return (x * x).then("Reciprocal"); }
Expr inverse_root(const Expr& x, const Arguments& /*call*/) {
  return x.then("Sqrt").then("Reciprocal");
}
Expr binary_logarithm(const Expr& x, const Arguments& /*call*/) { return log2_of(x); }
Expr silu(const Expr& x, const Arguments& /*call*/) { return x * x.then("Sigmoid"); }
/// As the standard writes it and Khronos's interpreter runs it, which is not the exact GELU.
Expr gelu(const Expr& x, const Arguments& /*call*/) { return x * (x * 1.702).then("Sigmoid"); }
Expr softabs(const Expr& x, const Arguments& call) {
  return (x * x + call.real("epsilon")).then("Sqrt");
}
Expr leaky_relu(const Expr& x, const Arguments& call) {
  return x.then("LeakyRelu", {}, {{"alpha", real_attribute(call, "alpha")}});
}
Expr elu(const Expr& x, const Arguments& call) {
  return x.then("Elu", {}, {{"alpha", real_attribute(call, "alpha")}});
}
Expr selu(const Expr& x, const Arguments& call) {
  return x.then(
      "Selu", {},
      {{"alpha", real_attribute(call, "alpha")}, {"gamma", real_attribute(call, "lambda")}});
}

constexpr auto elementwise_family = std::to_array<Operation>({
    {"abs acos acosh asin asinh atan atanh ceil cos cosh exp floor log neg not rcp relu sigmoid "
     "sign sin sinh softplus sqrt tan tanh",
     lower_unary},
    {"add and div eq ge gt le lt max min mul or pow sub", lower_binary},
    {"ne", lower_not_equal},
    {"select", lower_select},
    {"clamp", lower_clamp},
    {"prelu", lower_prelu},
    {"add_n", lower_add_n},
    {"cast", lower_cast},
    {"copy", of_x<same>},
    {"round", of_x<nearest_whole>},
    {"sqr", of_x<square>},
    {"rsqr", of_x<inverse_square>},
    {"rsqrt", of_x<inverse_root>},
    {"log2", of_x<binary_logarithm>},
    {"silu", of_x<silu>},
    {"gelu", of_x<gelu>},
    {"softabs", of_x<softabs>},
    {"leaky_relu", of_x<leaky_relu>},
    {"elu", of_x<elu>},
    {"selu", of_x<selu>},
});

}  // namespace

Operations elementwise_operations() { return elementwise_family; }

}  // namespace keener::nnef
