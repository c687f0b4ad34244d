// Functions of one element.

#include "ops/unary.h"

#include <cmath>

#include "ops/families.h"
#include "ops/rows.h"
#include "ops/rules.h"
#include "ops/tracking.h"

namespace keener {
namespace {

template <Types types>
Results infer_unary(const ShapeQuery& query) {
  require_type(query[0], types);
  return single_like(query[0]);
}

// Functions of floats.

void apply_formula(const Call& call, const Formula& formula) {
  map_elements<double>(call[0], call.outputs[0], [&](double x) { return evaluate(formula, x); });
}

template <Function function>
void compute_formula(const Call& call) {
  apply_formula(call, {function});
}

template <Formula (*formula_for)(const Attributes&)>
void compute_activation(const Call& call) {
  apply_formula(call, formula_for(call.attributes));
}

Results infer_gelu(const ShapeQuery& query) {
  gelu_formula(query.attributes);
  return infer_unary<Types::floats>(query);
}

void apply_elu(const Call& call, double alpha, double gamma) {
  map_elements<double>(call[0], call.outputs[0],
                       [=](double x) { return gamma * (x < 0 ? alpha * std::expm1(x) : x); });
}

void compute_elu(const Call& call) { apply_elu(call, call.attributes.real("alpha", 1), 1); }

void compute_selu(const Call& call) {
  apply_elu(call, call.attributes.real("alpha", 1.67326319F),
            call.attributes.real("gamma", 1.05070102F));
}

void compute_celu(const Call& call) {
  const double alpha = call.attributes.real("alpha", 1);
  map_elements<double>(call[0], call.outputs[0],
                       [=](double x) { return x < 0 ? alpha * std::expm1(x / alpha) : x; });
}

void compute_thresholded_relu(const Call& call) {
  const double alpha = call.attributes.real("alpha", 1);
  map_elements<double>(call[0], call.outputs[0], [=](double x) { return x > alpha ? x : 0; });
}

void compute_shrink(const Call& call) {
  const double bias = call.attributes.real("bias", 0);
  const double limit = call.attributes.real("lambd", 0.5F);
  map_elements<double>(call[0], call.outputs[0], [=](double x) {
    if (x < -limit) return x + bias;
    return x > limit ? x - bias : 0;
  });
}

double softsign(double x) { return x / (1 + std::abs(x)); }

template <double (*function)(double)>
void compute_real(const Call& call) {
  map_elements<double>(call[0], call.outputs[0], function);
}

// Functions of any number.

template <const auto& function>
void compute_numeric(const Call& call) {
  map_any(call[0], call.outputs[0], function);
}

constexpr auto relu = []<typename Wide>(Wide x) { return wide_max(x, Wide{}); };

constexpr auto sign = []<typename Wide>(Wide x) {
  if (x == 0 || std::isnan(x)) return x;
  return static_cast<Wide>(x > 0 ? 1 : -1);
};

Results infer_negate(const ShapeQuery& query) {
  Results results = infer_unary<Types::numbers>(query);
  results[0].elements = combine_tracked(
      query[0], query[0], results[0],
      [](const Dim& x, const Dim& /*same*/) -> std::optional<Dim> { return x * -1; });
  return results;
}

Results infer_clip(const ShapeQuery& query) {
  if (query.has(1)) require_scalar_for(query[0], query[1], "the minimum");
  if (query.has(2)) require_scalar_for(query[0], query[2], "the maximum");
  return infer_unary<Types::numbers>(query);
}

void compute_clip(const Call& call) {
  with_wide_type(call[0].type(), [&]<typename Wide>(Wide) {
    const Wide low = call.has(1) ? widen<Wide>(call[1])[0] : wide_lowest<Wide>;
    const Wide high = call.has(2) ? widen<Wide>(call[2])[0] : wide_highest<Wide>;
    map_elements<Wide>(call[0], call.outputs[0],
                       [=](Wide x) { return std::min(std::max(x, low), high); });
  });
}

constexpr Operator on_floats(std::string_view name, void (*compute)(const Call&),
                             std::string_view attributes = {}) {
  return {.name = name,
          .attributes = attributes,
          .infer = infer_unary<Types::floats>,
          .compute = compute};
}

constexpr Operator on_numbers(std::string_view name, void (*compute)(const Call&)) {
  return {.name = name, .infer = infer_unary<Types::numbers>, .compute = compute};
}

constexpr auto unary_family = std::to_array<Operator>({
    on_floats("Sqrt", compute_formula<Function::sqrt>),
    on_floats("Reciprocal", compute_formula<Function::reciprocal>),
    on_floats("Exp", compute_formula<Function::exp>),
    on_floats("Erf", compute_formula<Function::erf>),
    on_floats("Tanh", compute_formula<Function::tanh>),
    on_floats("Sigmoid", compute_formula<Function::sigmoid>),
    on_floats("HardSwish", compute_formula<Function::hard_swish>),
    on_floats("HardSigmoid", compute_activation<hard_sigmoid_formula>, "alpha beta"),
    on_floats("LeakyRelu", compute_activation<leaky_relu_formula>, "alpha"),
    on_floats("Swish", compute_activation<swish_formula>, "alpha"),
    on_floats("Elu", compute_elu, "alpha"),
    on_floats("Selu", compute_selu, "alpha gamma"),
    on_floats("Softplus", compute_formula<Function::softplus>),
    on_floats("Mish", compute_formula<Function::mish>),
    on_floats("Log", compute_real<::log>),
    on_floats("Sin", compute_real<::sin>),
    on_floats("Cos", compute_real<::cos>),
    on_floats("Tan", compute_real<::tan>),
    on_floats("Asin", compute_real<::asin>),
    on_floats("Acos", compute_real<::acos>),
    on_floats("Atan", compute_real<::atan>),
    on_floats("Sinh", compute_real<::sinh>),
    on_floats("Cosh", compute_real<::cosh>),
    on_floats("Asinh", compute_real<::asinh>),
    on_floats("Acosh", compute_real<::acosh>),
    on_floats("Atanh", compute_real<::atanh>),
    on_floats("Expm1", compute_real<::expm1>),
    on_floats("Log1p", compute_real<::log1p>),
    on_floats("Celu", compute_celu, "alpha"),
    on_floats("ThresholdedRelu", compute_thresholded_relu, "alpha"),
    on_floats("Softsign", compute_real<softsign>),
    on_floats("Floor", compute_real<::floor>),
    on_floats("Ceil", compute_real<::ceil>),
    on_floats("Round", compute_real<::rint>),
    on_numbers("Abs", compute_numeric<wide_abs>),
    on_numbers("Relu", compute_numeric<relu>),
    on_numbers("Sign", compute_numeric<sign>),
    {.name = "Shrink",
     .attributes = "bias lambd",
     .infer = infer_unary<Types::numbers>,
     .compute = compute_shrink},
    {.name = "Neg", .infer = infer_negate, .compute = compute_numeric<wide_negate>},
    {.name = "Gelu",
     .attributes = "approximate",
     .infer = infer_gelu,
     .compute = compute_activation<gelu_formula>},
    {.name = "Clip", .max_inputs = 3, .infer = infer_clip, .compute = compute_clip},
});

}  // namespace

Family unary_operators() { return unary_family; }

Formula leaky_relu_formula(const Attributes& attributes) {
  return {Function::leaky_relu, attributes.real("alpha", 0.01F)};
}

Formula hard_sigmoid_formula(const Attributes& attributes) {
  return {Function::hard_sigmoid, attributes.real("alpha", 0.2F), attributes.real("beta", 0.5F)};
}

Formula swish_formula(const Attributes& attributes) {
  return {Function::silu, attributes.real("alpha", 1)};
}

Formula gelu_formula(const Attributes& attributes) {
  const bool exact = choice_of(attributes, "approximate", {"none", "tanh"}) == 0;
  return {exact ? Function::gelu : Function::gelu_tanh};
}

}  // namespace keener
