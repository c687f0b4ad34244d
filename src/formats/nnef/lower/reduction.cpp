// Operations over whole axes.
#include <algorithm>

#include "formats/nnef/counterparts.h"
#include "formats/nnef/lower/operations.h"

namespace keener::nnef {
namespace {

Integers reduced_axes_of(const Arguments& call, const Expr& x) {
  return call.axes("axes", x.rank());
}

Lowered lower_reduce(const Arguments& call) {
  const Expr x = call.tensor("input");
  const bool is_mean = call.has("normalize") && call.flag("normalize");
  const auto* counterpart = std::ranges::find(
      reduction_counterparts, is_mean ? "mean_reduce" : call.operation(), &Counterpart::nnef);
  return {x.reduced(std::string(counterpart->onnx), reduced_axes_of(call, x))};
}

/// Older runtimes reduce no truth values.
Lowered lower_logical_reduce(const Arguments& call) {
  const Expr x = call.tensor("input").cast(DataType::int32);
  const char* op = call.operation() == "all_reduce" ? "ReduceMin" : "ReduceMax";
  return {x.reduced(op, reduced_axes_of(call, x)).cast(DataType::boolean)};
}

/// Over several axes, the position counts through them all in row-major order.
Lowered lower_arg_reduce(const Arguments& call) {
  const Expr x = call.tensor("input");
  const char* op = call.operation() == "argmax_reduce" ? "ArgMax" : "ArgMin";
  Integers axes = reduced_axes_of(call, x);
  if (axes.size() == 1) return {x.then(op, {}, {{"axis", axes[0]}})};

  std::ranges::sort(axes);
  Shape kept = shape_of(x);
  int64_t count = 1;
  for (const int64_t axis : axes) count *= std::exchange(kept[axis], 1);
  AxisOrder order = row_major_order(x.rank());
  std::ranges::stable_partition(
      order, [&](int64_t axis) { return !std::ranges::binary_search(axes, axis); });
  Builder& builder = call.builder();
  const Expr rows =
      builder.reshaped(axes.empty() ? x : x.transposed(order), {element_count(kept), count});
  return {builder.reshaped(rows.then(op, {}, {{"axis", 1}}), kept)};
}

Lowered lower_softmax(const Arguments& call) {
  const Expr x = call.tensor("x");
  const Integers axes = reduced_axes_of(call, x);
  if (axes.size() == 1) return {x.then("Softmax", {}, {{"axis", axes[0]}})};
  const Expr powers = (x - x.reduced("ReduceMax", axes)).then("Exp");
  return {powers / powers.reduced("ReduceSum", axes)};
}

Lowered lower_moments(const Arguments& call) {
  const Expr x = call.tensor("input");
  const Integers axes = reduced_axes_of(call, x);
  const Expr mean = x.reduced("ReduceMean", axes);
  const Expr deviation = x - mean;
  return {mean, (deviation * deviation).reduced("ReduceMean", axes)};
}

constexpr auto reduction_family = std::to_array<Operation>({
    {"max_reduce mean_reduce min_reduce sum_reduce", lower_reduce},
    {"all_reduce any_reduce", lower_logical_reduce},
    {"argmax_reduce argmin_reduce", lower_arg_reduce},
    {"softmax", lower_softmax},
    {"moments", lower_moments},
});

}  // namespace

Operations reduction_operations() { return reduction_family; }

}  // namespace keener::nnef
