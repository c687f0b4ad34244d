// Element-wise operators and reductions.
#include <algorithm>
#include <cmath>

#include "convert/rules.h"
#include "formats/nnef/counterparts.h"
#include "formats/nnef/lower/builder.h"
#include "ops/axes.h"
#include "ops/elements.h"
#include "ops/formula.h"
#include "ops/reduce.h"

namespace keener::converter {
namespace {

std::string nnef_name(std::span<const nnef::Counterpart> table, const Site& site) {
  return std::string(std::ranges::find(table, site.node.op, &nnef::Counterpart::onnx)->nnef);
}

Primitive operand_type(const Site& site) {
  const std::string& op = site.node.op;
  return op == "Not" || op == "And" || op == "Or" ? Primitive::logical : Primitive::scalar;
}

Term write_unary(Site& site) {
  return site.call(nnef_name(nnef::unary_counterparts, site),
                   {site.aligned(0, operand_type(site))});
}

Term write_binary(Site& site) {
  const std::string name =
      site.node.op == "Xor" ? "ne" : nnef_name(nnef::binary_counterparts, site);
  const Primitive type =
      site.result_type() == DataType::boolean ? Primitive::logical : Primitive::scalar;
  Term result = site.aligned(0, operand_type(site));
  // Min and Max take any number of inputs.
  for (std::size_t i = 1; i < site.node.inputs.size(); ++i) {
    result = site.call_giving(type, name, {result, site.aligned(i, operand_type(site))});
  }
  return result;
}

struct Setting {
  std::string_view onnx;
  std::string_view nnef;
  float fallback = 0;
};

/// A standard operation or one of our fragments.
struct NamedFunction {
  std::string_view onnx;
  std::string_view nnef;
  std::array<Setting, 2> settings;
};

constexpr auto named_functions = std::to_array<NamedFunction>({
    {"Celu", "celu", {{{"alpha", "alpha", 1}}}},
    {"Elu", "elu", {{{"alpha", "alpha", 1}}}},
    {"Erf", "erf"},
    {"HardSigmoid", "hard_sigmoid", {{{"alpha", "alpha", 0.2F}, {"beta", "beta", 0.5F}}}},
    {"HardSwish", "hard_swish"},
    {"LeakyRelu", "leaky_relu", {{{"alpha", "alpha", 0.01F}}}},
    {"Mish", "mish"},
    {"Round", "round_to_even"},
    {"Selu", "selu", {{{"alpha", "alpha", 1.67326319F}, {"gamma", "lambda", 1.05070102F}}}},
    {"Shrink", "shrink", {{{"bias", "bias", 0}, {"lambd", "lambd", 0.5F}}}},
    {"Softsign", "softsign"},
    {"Swish", "swish", {{{"alpha", "alpha", 1}}}},
    {"ThresholdedRelu", "thresholded_relu", {{{"alpha", "alpha", 1}}}},
});

Term write_function(Site& site) {
  const auto* function = std::ranges::find(named_functions, site.node.op, &NamedFunction::onnx);
  std::vector<std::string> attributes;
  for (const auto& [onnx, nnef, fallback] : function->settings) {
    if (onnx.empty()) continue;
    attributes.push_back(
        fmt::format("{} = {}", nnef, real_text(site.attributes().real(onnx, fallback))));
  }
  return site.call(std::string(function->nnef), {site.scalars(0)}, joined_by_commas(attributes));
}

Term write_gelu(Site& site) {
  const bool is_exact = site.attributes().text("approximate", "none") == "none";
  return site.call(is_exact ? "gelu_erf" : "gelu_tanh", {site.scalars(0)});
}

/// One that fuse_activations has found.
Term write_activation(Site& site) {
  const Formula formula = read_program(site.attributes()).front().formula;
  const Term x = site.scalars(0);
  if (formula.function == Function::gelu) return site.call("gelu_erf", {x});
  if (formula.function == Function::gelu_tanh) return site.call("gelu_tanh", {x});
  if (formula.function == Function::mish) return site.call("mish", {x});
  if (formula.function == Function::hard_swish) return site.call("hard_swish", {x});
  // Unlike `silu`, this is in every release of the standard.
  if (formula.alpha == 1) return site.call("mul", {x, site.call("sigmoid", {x})});
  return site.call("swish", {x}, "alpha = " + real_text(formula.alpha));
}

Term write_clip(Site& site) {
  Term x = site.aligned(0);
  const auto bound = [&](std::size_t input) {
    const Tensor value = site.transcript.constant(site.node.input(input));
    return value ? widen<double>(value)[0] : NAN;
  };
  // Where the bounds cross, ONNX takes the upper one and `clamp` the lower.
  if (bound(1) <= bound(2)) return site.call("clamp", {x, site.aligned(1), site.aligned(2)});
  if (site.has(1)) x = site.call("max", {x, site.aligned(1)});
  return site.has(2) ? site.call("min", {x, site.aligned(2)}) : x;
}

Term write_prelu(Site& site) { return site.call("prelu", {site.aligned(0), site.aligned(1)}); }

Term write_is_nan(Site& site) {
  const Term x = site.scalars(0);
  return site.call_giving(Primitive::logical, "ne", {x, x});
}

Term write_where(Site& site) {
  const Primitive type = nnef::primitive_for(site.result_type());
  return site.call("select", {site.aligned(0, Primitive::logical), site.aligned(1, type),
                              site.aligned(2, type)});
}

Term write_cast(Site& site) {
  const DataType from = site.type(0);
  const DataType to = site.result_type();
  if (is_float(from) && is_integer(to)) {
    // NNEF's own cast rounds down, and Khronos's interpreter towards zero.
    return site.attributes().flag("is_whole") ? site.scalars(0)
                                              : site.call("truncate", {site.scalars(0)});
  }
  const Term x = site.shaped(0, site.shape(0), nnef::primitive_for(to));
  if (!is_integer(from) || !is_integer(to) || size_of(to) > 2) return x;
  site.caveat = "NNEF has one kind of integer, so a cast to a narrow one does not wrap";
  return site.call("copy", {x});
}

/// NNEF's reductions keep their axes.
Term without_axes(Site& site, Term reduced, const Integers& axes) {
  if (site.attributes().flag("keepdims", true)) return reduced;
  return site.call("squeeze", {reduced}, "axes = " + list_text(axes));
}

Term write_reduce(Site& site) {
  const std::vector<bool> is_reduced =
      reduced_axes(site.attributes(), site.parameter(1), site.rank(0));
  Integers axes;
  for (int64_t axis = 0; axis < site.rank(0); ++axis) {
    if (is_reduced[axis]) axes.push_back(axis);
  }
  const Term x = site.scalars(0);
  if (axes.empty()) return x;
  const std::string name = nnef_name(nnef::reduction_counterparts, site);
  return without_axes(site, site.call(name, {x}, "axes = " + list_text(axes)), axes);
}

Term write_arg_reduce(Site& site) {
  const Integers axes{normalize_axis(site.attributes().integer("axis", 0), site.rank(0))};
  const char* name = site.node.op == "ArgMax" ? "argmax_reduce" : "argmin_reduce";
  return without_axes(
      site,
      site.call_giving(Primitive::integer, name, {site.scalars(0)}, "axes = " + list_text(axes)),
      axes);
}

Term write_softmax(Site& site) {
  const Integers axes{normalize_axis(site.attributes().integer("axis", -1), site.rank(0))};
  return site.call(site.node.op == "Softmax" ? "softmax" : "log_softmax", {site.scalars(0)},
                   "axes = " + list_text(axes));
}

constexpr auto arithmetic_table = std::to_array<Rule>({
    {"Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Exp Floor Log Neg Not Reciprocal Relu "
     "Sigmoid Sign Sin Sinh Softplus Sqrt Tan Tanh",
     write_unary},
    {"Add And Div Equal Greater GreaterOrEqual Less LessOrEqual Max Min Mul Or Pow Sub Xor",
     write_binary},
    {"Celu Elu Erf HardSigmoid HardSwish LeakyRelu Mish Round Selu Shrink Softsign Swish "
     "ThresholdedRelu",
     write_function},
    {"Gelu", write_gelu},
    {"Chain", write_activation},
    {"Clip", write_clip},
    {"PRelu", write_prelu},
    {"IsNaN", write_is_nan},
    {"Where", write_where},
    {"Cast CastLike", write_cast},
    {"ReduceMax ReduceMean ReduceMin ReduceSum", write_reduce},
    {"ArgMax ArgMin", write_arg_reduce},
    {"Softmax LogSoftmax", write_softmax},
});

}  // namespace

Rules arithmetic_rules() { return arithmetic_table; }

}  // namespace keener::converter
