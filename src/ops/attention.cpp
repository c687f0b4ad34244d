// Attention as passes recognise it. Its reference is the operators that it stands for.

#include "ops/families.h"
#include "ops/matmul.h"
#include "ops/rules.h"

namespace keener {
namespace {

enum FusedInput : std::size_t { queries_input, transposed_keys_input, values_input, mask_input };

Results infer_attention(const ShapeQuery& query) {
  for (const ValueInfo* input : query.inputs) {
    if (input != nullptr) require_same_type({.type = DataType::float32}, *input);
  }
  for (const FusedInput input : {queries_input, transposed_keys_input, values_input}) {
    require_min_rank(query[input], 2, "the queries, keys or values");
  }
  Dims scores = matmul_shape(query[queries_input].shape, query[transposed_keys_input].shape);
  if (query.has(mask_input)) scores = broadcast_shapes(scores, query[mask_input].shape);
  return single(DataType::float32, matmul_shape(scores, query[values_input].shape));
}

void compute_attention(const Call& call) {
  const auto scalar = [](float value) { return Tensor::from<float>({}, {value}); };
  Tensor scores = evaluate_one("MatMul", {call[queries_input], call[transposed_keys_input]});
  scores = evaluate_one("Mul", {scores, scalar(call.attributes.real("scale", 1))});
  if (call.has(mask_input)) scores = evaluate_one("Add", {scores, call[mask_input]});
  Tensor weights = evaluate_one("Softmax", {scores});
  if (call.attributes.flag("zero_masked_rows")) {
    weights = evaluate_one("Where", {evaluate_one("IsNaN", {weights}), scalar(0), weights});
  }
  copy_all(evaluate_one("MatMul", {weights, call[values_input]}), call.outputs[0]);
}

}  // namespace

/// Softmax(queries x transposed keys * `scale` + mask) x values. With `zero_masked_rows`, NaN
/// probabilities, which a wholly masked row gives, become 0.
const Operator scaled_attention_operator{.name = "ScaledAttention",
                                         .min_inputs = 3,
                                         .max_inputs = 4,
                                         .infer = infer_attention,
                                         .compute = compute_attention};

}  // namespace keener
