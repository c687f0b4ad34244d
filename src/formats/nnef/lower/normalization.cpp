#include "formats/nnef/lower/operations.h"
#include "formats/nnef/lower/pooling.h"

namespace keener::nnef {
namespace {

Expr local_mean(const Arguments& call, const Expr& x) {
  return pooled(call.builder(), x, automatic_window(shape_of(x), call.sizes("size", x.rank())),
                Pooling::mean, Border::constant);
}

Expr divided_by_norm(const Arguments& call, const Expr& x, const Expr& norm) {
  return x / (norm + call.real("bias")).then("Max", {x.scalar(call.real("epsilon"))});
}

Expr by_local_deviation(const Arguments& call, const Expr& x) {
  return divided_by_norm(call, x, local_mean(call, x * x).then("Sqrt"));
}

Lowered lower_local_response(const Arguments& call) {
  const Expr x = call.tensor("input");
  const Expr sigma = local_mean(call, x * x) * call.real("alpha") + call.real("bias");
  // The kernels have no general power, but roots give the one that networks use.
  if (call.real("beta") == 0.75) {
    const Expr root = sigma.then("Sqrt");
    return {x / (root * root.then("Sqrt"))};
  }
  return {x / sigma.then("Pow", {call.tensor("beta")})};
}

Lowered lower_local_mean(const Arguments& call) {
  const Expr x = call.tensor("input");
  return {x - local_mean(call, x)};
}

Lowered lower_local_variance(const Arguments& call) {
  return {by_local_deviation(call, call.tensor("input"))};
}

Lowered lower_local_contrast(const Arguments& call) {
  return {by_local_deviation(call, lower_local_mean(call).front())};
}

Lowered lower_l1(const Arguments& call) {
  const Expr x = call.tensor("input");
  return {
      divided_by_norm(call, x, x.then("Abs").reduced("ReduceSum", call.axes("axes", x.rank())))};
}

Lowered lower_l2(const Arguments& call) {
  const Expr x = call.tensor("input");
  const Expr squares = (x * x).reduced("ReduceSum", call.axes("axes", x.rank()));
  return {divided_by_norm(call, x, squares.then("Sqrt"))};
}

/// As one product and one sum, which fold into the layer before.
Lowered lower_batch_normalization(const Arguments& call) {
  const std::vector<Expr> all = call.aligned({"input", "mean", "variance", "offset", "scale"});
  const Expr &x = all[0], &mean = all[1], &variance = all[2], &offset = all[3], &scale = all[4];
  const Expr gain = scale / (variance + call.real("epsilon")).then("Sqrt");
  if (!call.builder().is_weights(mean)) return {(x - mean) * gain + offset};
  return {x * gain + (offset - mean * gain)};
}

constexpr auto normalization_family = std::to_array<Operation>({
    {"local_response_normalization", lower_local_response},
    {"local_mean_normalization", lower_local_mean},
    {"local_variance_normalization", lower_local_variance},
    {"local_contrast_normalization", lower_local_contrast},
    {"l1_normalization", lower_l1},
    {"l2_normalization", lower_l2},
    {"batch_normalization", lower_batch_normalization},
});

}  // namespace

Operations normalization_operations() { return normalization_family; }

}  // namespace keener::nnef
