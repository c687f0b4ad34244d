#include "ops/coding.h"

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

constexpr std::string_view output_coding_name = "output_coding";

std::string input_coding_name(std::size_t input) { return fmt::format("input{}_coding", input); }

std::optional<Coding> read_coding(const Attributes& attributes, std::string_view name) {
  const auto* fields = attributes.find<Reals>(name);
  if (fields == nullptr) return std::nullopt;
  if (fields->size() != 3) reject("{} must have a scale, a zero and a sign", name);
  Coding coding{.scale = (*fields)[0], .is_signed = (*fields)[2] != 0};
  const float zero = (*fields)[1];
  const auto lowest = static_cast<float>(coding.lowest());
  if (!(zero >= lowest && zero <= lowest + UINT8_MAX)) reject("the zero of {} is no byte", name);
  coding.zero = static_cast<int>(zero);
  return coding;
}

Reals fields_of(const Coding& coding) {
  return {coding.scale, static_cast<float>(coding.zero), coding.is_signed ? 1.0F : 0.0F};
}

/// QuantizeLinear or DequantizeLinear.
Tensor convert_by(std::string_view op, const Tensor& tensor, const Coding& coding) {
  return evaluate_one(op, {tensor, Tensor::from<float>({}, {coding.scale}), zero_point_of(coding)});
}

/// The operator `plain`, on decoded inputs.
template <const std::string_view& plain>
Results infer_coded(const ShapeQuery& query) {
  std::vector<ValueInfo> floats(query.inputs.size());
  std::vector<const ValueInfo*> inputs;
  inputs.reserve(floats.size());
  for (std::size_t i = 0; i < floats.size(); ++i) {
    inputs.push_back(&(floats[i] = decoded_input(query, i)));
  }
  return single(encoded_output(query, find_operator(plain)->infer({query.attributes, inputs})[0]));
}

template <const std::string_view& plain>
void compute_coded(const Call& call) {
  std::vector<Tensor> inputs;
  inputs.reserve(call.inputs.size());
  for (std::size_t i = 0; i < call.inputs.size(); ++i) inputs.push_back(decoded_input(call, i));
  encode_output(call, evaluate_one(plain, inputs, call.attributes));
}

constexpr std::string_view plain_chain = "Chain";
constexpr std::string_view plain_average_pool = "AveragePool";

}  // namespace

extern const Operator quantized_chain_operator{.name = "QuantizedChain",
                                               .max_inputs = any_number,
                                               .infer = infer_coded<plain_chain>,
                                               .compute = compute_coded<plain_chain>};

extern const Operator quantized_average_pool_operator{.name = "QuantizedAveragePool",
                                                      .infer = infer_coded<plain_average_pool>,
                                                      .compute = compute_coded<plain_average_pool>};

Tensor zero_point_of(const Coding& coding) {
  return converted(Tensor::from<int>({}, {coding.zero}), type_of(coding));
}

std::optional<Coding> Codings::of_input(const Attributes& attributes, std::size_t input) {
  return read_coding(attributes, input_coding_name(input));
}

std::optional<Coding> Codings::of_output(const Attributes& attributes) {
  return read_coding(attributes, output_coding_name);
}

void Codings::set_input(Attributes& attributes, std::size_t input, const Coding& coding) {
  attributes.set(input_coding_name(input), fields_of(coding));
}

void Codings::set_output(Attributes& attributes, const Coding& coding) {
  attributes.set(output_coding_name, fields_of(coding));
}

ValueInfo decoded_input(const ShapeQuery& query, std::size_t input) {
  const std::optional<Coding> coding = Codings::of_input(query.attributes, input);
  if (!coding) return query[input];
  require_same_type(query[input], {.type = type_of(*coding)});
  return {.type = DataType::float32, .shape = query[input].shape};
}

Tensor decoded_input(const Call& call, std::size_t input) {
  const std::optional<Coding> coding = Codings::of_input(call.attributes, input);
  return coding ? convert_by("DequantizeLinear", call[input], *coding) : call[input];
}

ValueInfo encoded_output(const ShapeQuery& query, ValueInfo result) {
  require_same_type(result, {.type = DataType::float32});
  const std::optional<Coding> coding = Codings::of_output(query.attributes);
  return {.type = coding ? type_of(*coding) : result.type, .shape = std::move(result.shape)};
}

void encode_output(const Call& call, const Tensor& result) {
  const std::optional<Coding> coding = Codings::of_output(call.attributes);
  copy_all(coding ? convert_by("QuantizeLinear", result, *coding) : result, call.outputs[0]);
}

}  // namespace keener
