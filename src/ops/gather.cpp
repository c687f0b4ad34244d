// Operators that read at positions that a tensor holds.

#include <algorithm>
#include <array>

#include "ops/axes.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/indices.h"
#include "ops/rules.h"
#include "ops/take.h"
#include "ops/tracking.h"

namespace keener {
namespace {

std::optional<Dims> track_gather(const ShapeQuery& query, const Dims& result, int64_t axis) {
  const std::optional<Layout> layout = tracked_layout(query[0]);
  const std::optional<Dims>& source = query[0].elements;
  if (!layout || !source || !tracked_shape(result)) return std::nullopt;
  const std::optional<Integers> indices = integers_in(query[1]);
  if (!indices) return std::nullopt;
  const auto [outer, size, inner] = AroundAxis::of(layout->shape, axis);
  Dims elements;
  for (int64_t block = 0; block < outer; ++block) {
    for (const int64_t index : *indices) {
      const auto first = source->begin() + (block * size + normalize_index(index, size)) * inner;
      elements.insert(elements.end(), first, first + inner);
    }
  }
  return elements;
}

Results infer_gather(const ShapeQuery& query) {
  require_type(query[1], Types::indices);
  const int64_t axis = indexed_axis(query.attributes, query[0].rank());
  Dims shape = query[0].shape;
  shape.insert(shape.erase(shape.begin() + axis), query[1].shape.begin(), query[1].shape.end());
  return single(query[0].type, shape, track_gather(query, shape, axis));
}

void compute_gather(const Call& call) {
  const int64_t axis = indexed_axis(call.attributes, std::ssize(call[0].shape()));
  Integers indices = widen<int64_t>(call[1]);
  for (int64_t& index : indices) index = normalize_index(index, call[0].shape()[axis]);
  take(call[0], axis, indices, call.outputs[0]);
}

std::optional<std::vector<Layout>> view_gather(const ViewQuery& query) {
  const Tensor& indices = query.inputs[1];
  if (!indices || !indices.shape().empty()) return std::nullopt;
  const int64_t axis = indexed_axis(query.attributes, std::ssize(query.source.shape));
  const int64_t index = normalize_index(widen<int64_t>(indices)[0], query.source.shape[axis]);
  return std::vector{without_axis(query.source.sliced(axis, index, 1), axis)};
}

Results infer_gather_elements(const ShapeQuery& query) {
  require_element_indices(query[0], query[1], indexed_axis(query.attributes, query[0].rank()));
  return single(query[0].type, query[1].shape);
}

void compute_gather_elements(const Call& call) {
  const int64_t axis = indexed_axis(call.attributes, std::ssize(call[0].shape()));
  const Slices elements = find_elements(call[0].shape(), call[1], axis);
  take(call[0].reshaped({elements.count}), 0, elements.picked, call.outputs[0]);
}

Results infer_gather_nd(const ShapeQuery& query) {
  auto shape = slices_shape(query[0], query[1], query.attributes.integer("batch_dims", 0));
  return shape ? single(query[0].type, std::move(*shape)) : unknown_results();
}

void compute_gather_nd(const Call& call) {
  const Slices slices =
      find_slices(call[0].shape(), call[1], call.attributes.integer("batch_dims", 0));
  take(call[0].reshaped({slices.count, slices.length}), 0, slices.picked, call.outputs[0]);
}

constexpr auto gather_family = std::to_array<Operator>({
    {.name = "Gather",
     .min_inputs = 2,
     .max_inputs = 2,
     .attributes = "axis",
     .infer = infer_gather,
     .compute = compute_gather,
     .view = view_gather},
    {.name = "GatherElements",
     .min_inputs = 2,
     .max_inputs = 2,
     .attributes = "axis",
     .infer = infer_gather_elements,
     .compute = compute_gather_elements},
    {.name = "GatherND",
     .min_inputs = 2,
     .max_inputs = 2,
     .attributes = "batch_dims",
     .infer = infer_gather_nd,
     .compute = compute_gather_nd},
});

}  // namespace

Family gather_operators() { return gather_family; }

}  // namespace keener
