// Operators that write at positions that a tensor holds.

#include <algorithm>
#include <array>

#include "ops/axes.h"
#include "ops/elements.h"
#include "ops/expansion.h"
#include "ops/families.h"
#include "ops/indices.h"
#include "ops/rules.h"

namespace keener {
namespace {

enum class Merge { replace, add, multiply, maximum, minimum, mean };

Merge merge_of(const Attributes& attributes) {
  return static_cast<Merge>(
      choice_of(attributes, "reduction", {"none", "add", "mul", "max", "min", "mean"}));
}

Results infer_scatter_nd(const ShapeQuery& query) {
  require_same_type(query[0], query[2]);
  if (merge_of(query.attributes) == Merge::mean) require_type(query[0], Types::numbers);
  if (const std::optional<Dims> shape = slices_shape(query[0], query[1], 0)) {
    require_rank(query[2], std::ssize(*shape), "the updates");
    for (std::size_t axis = 0; axis < shape->size(); ++axis) {
      same_size(query[2].shape[axis], (*shape)[axis], "the sizes of the updates and the slices");
    }
  }
  return single_like(query[0]);
}

template <typename Wide>
Wide merged(Merge merge, Wide old, Wide update) {
  switch (merge) {
    case Merge::multiply: return wide_multiply(old, update);
    case Merge::maximum: return wide_max(old, update);
    case Merge::minimum: return wide_min(old, update);
    default: return wide_add(old, update);
  }
}

template <typename Wide>
void scatter_merging(const Call& call, const Slices& slices, Merge merge) {
  std::vector<Wide> values = widen<Wide>(call[0]);
  const std::vector<Wide> updates = widen<Wide>(call[2]);
  std::vector<Wide> contributions(slices.count, 1);
  auto update = updates.begin();
  for (const int64_t slice : slices.picked) {
    ++contributions[slice];
    for (Wide& value : std::span(values).subspan(slice * slices.length, slices.length)) {
      value = merged(merge, value, *update++);
    }
  }
  for (int64_t slice = 0; slice < slices.count && merge == Merge::mean; ++slice) {
    for (Wide& value : std::span(values).subspan(slice * slices.length, slices.length)) {
      if constexpr (std::is_same_v<Wide, int64_t>) {
        value = floor_div(value, contributions[slice]);
      } else {
        value /= contributions[slice];
      }
    }
  }
  narrow(values, call.outputs[0]);
}

/// Input 0 with the slices of input 2 in the places picked.
void scatter(const Call& call, const Slices& slices) {
  if (const Merge merge = merge_of(call.attributes); merge != Merge::replace) {
    return with_wide_type(call[0].type(),
                          [&]<typename Wide>(Wide) { scatter_merging<Wide>(call, slices, merge); });
  }
  copy_all(call[0], call.outputs[0]);
  const std::size_t bytes = slices.length * size_of(call[0].type());
  const auto* update = static_cast<const std::byte*>(call[2].data());
  for (const int64_t slice : slices.picked) {
    std::copy_n(update, bytes, static_cast<std::byte*>(call.outputs[0].data()) + slice * bytes);
    update += bytes;
  }
}

void compute_scatter_nd(const Call& call) {
  scatter(call, find_slices(call[0].shape(), call[1], 0));
}

Results infer_scatter_elements(const ShapeQuery& query) {
  require_same_type(query[0], query[2]);
  if (merge_of(query.attributes) == Merge::mean) require_type(query[0], Types::numbers);
  require_element_indices(query[0], query[1], indexed_axis(query.attributes, query[0].rank()));
  require_shape(query[2], query[1].shape, "the updates");
  return single_like(query[0]);
}

void compute_scatter_elements(const Call& call) {
  const int64_t axis = indexed_axis(call.attributes, std::ssize(call[0].shape()));
  scatter(call, find_elements(call[0].shape(), call[1], axis));
}

void expand_tensor_scatter(Expansion& node) {
  const Expr cache = node[0];
  const Expr update = node[1];
  const int64_t axis = normalize_axis(node.attributes().integer("axis", -2), cache.rank());
  if (axis == 0) reject("the axis cannot be the batch's");
  std::vector<Size> along_axis(cache.rank(), 1);
  along_axis[axis] = update.size(axis);
  Expr positions = node.count_to(update.size(axis)).reshaped(along_axis);
  if (const Expr starts = node.input(2, 1, "the write indices")) {
    std::vector<Size> along_batch(cache.rank(), 1);
    along_batch[0] = starts.size(0);
    positions = positions + starts.reshaped(along_batch);
  }
  if (choice_of(node.attributes(), "mode", {"linear", "circular"}) == 1) {
    positions = positions.then("Mod", {cache.size(axis)});
  }
  node.give(0, cache.then("ScatterElements", {positions.then("Expand", {update.shape()}), update},
                          {{"axis", axis}}));
}

void expand_max_unpool(Expansion& node) {
  const Expr input = node[0];
  const auto& kernel = node.attributes().get<Integers>("kernel_shape");
  const std::size_t axes = kernel.size();
  require_rank(input.info(), std::ssize(kernel) + 2, "the input");
  const Integers strides = node.attributes().integers("strides", Integers(axes, 1));
  const Integers pads = node.attributes().integers("pads", Integers(2 * axes));
  if (strides.size() != axes || pads.size() != 2 * axes) reject("its attributes differ in length");
  std::vector<Size> sizes{input.size(0), input.size(1)};
  for (std::size_t i = 0; i < axes; ++i) {
    const Expr span = (input.size(static_cast<int64_t>(2 + i)) - 1) * node.list({strides[i]});
    sizes.emplace_back(span + node.list({kernel[i]}) - node.list({pads[i]}) -
                       node.list({pads[axes + i]}));
  }
  const Expr shape = node[2] ? node[2] : node.list_of(sizes);
  const auto flat = [](const Expr& value) {
    return value.reshaped({value.then("Size").unsqueezed({0})});
  };
  const Expr zeros = input.scalar(0).then("Expand", {shape});
  node.give(0,
            flat(zeros).then("ScatterElements", {flat(node[1]), flat(input)}).reshaped_like(zeros));
}

constexpr auto scatter_family = std::to_array<Operator>({
    {.name = "ScatterND",
     .min_inputs = 3,
     .max_inputs = 3,
     .attributes = "reduction",
     .infer = infer_scatter_nd,
     .compute = compute_scatter_nd},
    {.name = "ScatterElements",
     .min_inputs = 3,
     .max_inputs = 3,
     .attributes = "axis reduction",
     .infer = infer_scatter_elements,
     .compute = compute_scatter_elements},
    compound("TensorScatter", expand_tensor_scatter, {2, 3}, "axis mode"),
    compound("MaxUnpool", expand_max_unpool, {2, 3}, "kernel_shape pads strides"),
});

}  // namespace

Family scatter_operators() { return scatter_family; }

}  // namespace keener
