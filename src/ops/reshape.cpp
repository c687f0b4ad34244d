// Operators that keep the elements and their sequence, and change only the shape.

#include <algorithm>
#include <array>

#include "ops/axes.h"
#include "ops/expansion.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

Results reshaped(const ValueInfo& input, Dims shape) {
  const bool is_numeric = std::ranges::all_of(shape, &Dim::is_number);
  return single(input.type, std::move(shape), is_numeric ? input.elements : std::nullopt);
}

void compute_reshape(const Call& call) { copy_all(call[0], call.outputs[0]); }

std::optional<std::vector<Layout>> view_reshape(const ViewQuery& query) {
  std::optional<Layout> layout = query.source.reshaped(query.output_shapes[0]);
  if (!layout) return std::nullopt;
  return std::vector{std::move(*layout)};
}

Results infer_identity(const ShapeQuery& query) { return reshaped(query[0], query[0].shape); }

/// The size that axis `open` of `target` needs to hold the rest of `input`. Sizes on both sides
/// cancel first, which keeps expressions simple and lets an empty batch through.
std::optional<Dim> remaining_size(Dims input, const Dims& target, std::size_t open) {
  Dim others = 1;
  for (std::size_t axis = 0; axis < target.size(); ++axis) {
    if (axis == open) continue;
    const auto same = std::ranges::find(input, target[axis]);
    if (same != input.end()) {
      input.erase(same);
    } else {
      others = others * target[axis];
    }
  }
  if (others == 0) return std::nullopt;
  return floor_div(product(input), others);
}

/// An expression in a target may turn out to be -1, and then does not give the size. One that
/// turns out to be 0 is taken to mean 0: the tensor is empty either way.
void doubt_expressions(const Dims& input, Dims& target) {
  if (product(input) == product(target)) return;
  for (Dim& size : target) {
    if (!size.is_nonnegative() && std::ranges::count(input, size) == 0) size = Dim::unknown();
  }
}

Results infer_reshape(const ShapeQuery& query) {
  const Dims& input = query[0].shape;
  const std::optional<Dims> written = sizes_in(query[1]);
  if (!written) return unknown_results();
  const auto refuse = [&] {
    reject("the shape {} cannot become {}", shape_text(input), shape_text(*written));
  };

  Dims target = *written;
  const bool zero_copies = !query.attributes.flag("allowzero");
  std::optional<std::size_t> open;
  for (std::size_t axis = 0; axis < target.size(); ++axis) {
    const int64_t size = target[axis].number().value_or(1);
    const bool copies = size == 0 && zero_copies;
    if (size < -1 || (size == -1 && open) || (copies && axis >= input.size())) refuse();
    if (size == -1) open = axis;
    if (copies) target[axis] = input[axis];
  }
  if (open) {
    if (!zero_copies && std::ranges::count(target, Dim(0)) != 0) refuse();
    const std::optional<Dim> size = remaining_size(input, target, *open);
    if (!size) refuse();
    target[*open] = size.value_or(0);
  } else {
    doubt_expressions(input, target);
  }
  if (differ(product(input), product(target))) refuse();
  return reshaped(query[0], std::move(target));
}

Results infer_flatten(const ShapeQuery& query) {
  const std::span<const Dim> shape = query[0].shape;
  int64_t axis = query.attributes.integer("axis", 1);
  if (axis != query[0].rank()) axis = normalize_axis(axis, query[0].rank());
  return reshaped(query[0], {product(shape.first(axis)), product(shape.subspan(axis))});
}

Results infer_squeeze(const ShapeQuery& query) {
  const std::optional<Integers> axes = query.has(1) ? integers_in(query[1]) : Integers();
  if (!axes) return unknown_results();
  const std::vector<bool> named = axis_mask(*axes, query[0].rank());
  Dims shape;
  for (std::size_t axis = 0; axis < named.size(); ++axis) {
    const Dim& size = query[0].shape[axis];
    if (named[axis] && differ(size, 1)) reject("axis {} has size {}, not 1", axis, size.text());
    if (axes->empty() && size != 1 && !differ(size, 1)) return unknown_results();
    if (axes->empty() ? size != 1 : !named[axis]) shape.push_back(size);
  }
  return reshaped(query[0], std::move(shape));
}

Results infer_unsqueeze(const ShapeQuery& query) {
  const std::optional<Integers> axes = integers_in(query[1]);
  if (!axes) return unknown_results();
  const int64_t rank = query[0].rank() + std::ssize(*axes);
  Dims shape;
  shape.reserve(rank);
  auto next = query[0].shape.begin();
  for (const bool is_new : axis_mask(normalize_axes(*axes, rank), rank)) {
    shape.push_back(is_new ? 1 : *next++);
  }
  return reshaped(query[0], std::move(shape));
}

void expand_align_axes(Expansion& node) {
  const int64_t rank = node[0].rank();
  const int64_t first = node.attributes().get<int64_t>("axis");
  Integers added;
  for (int64_t axis = rank; first >= 0 && first < node[1].rank() - axis; ++axis)
    added.push_back(axis);
  node.give(0, node[0].unsqueezed(added));
}

constexpr auto reshape_family = std::to_array<Operator>({
    {.name = "Identity", .infer = infer_identity, .compute = compute_reshape, .view = view_reshape},
    {.name = "Reshape",
     .min_inputs = 2,
     .max_inputs = 2,
     .attributes = "allowzero",
     .parameters = {1},
     .infer = infer_reshape,
     .compute = compute_reshape,
     .view = view_reshape},
    {.name = "Flatten",
     .attributes = "axis",
     .infer = infer_flatten,
     .compute = compute_reshape,
     .view = view_reshape},
    {.name = "Squeeze",
     .max_inputs = 2,
     .parameters = {1},
     .infer = infer_squeeze,
     .compute = compute_reshape,
     .view = view_reshape},
    {.name = "Unsqueeze",
     .min_inputs = 2,
     .max_inputs = 2,
     .parameters = {1},
     .infer = infer_unsqueeze,
     .compute = compute_reshape,
     .view = view_reshape},
});

}  // namespace

Family reshape_operators() { return reshape_family; }

/// The first input with axes of size 1 after its own, so that those line up with the second's from
/// `axis` on.
const Operator align_axes_operator = compound("AlignAxes", expand_align_axes, {2, 2}, "axis");

}  // namespace keener
