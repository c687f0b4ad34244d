#include "ops/indices.h"

#include <algorithm>
#include <array>

#include "ops/axes.h"
#include "ops/rows.h"
#include "ops/rules.h"

namespace keener {

std::optional<Dims> slices_shape(const ValueInfo& data, const ValueInfo& indices,
                                 int64_t batch_axes) {
  require_type(indices, Types::indices);
  if (batch_axes < 0 || batch_axes >= std::min(data.rank(), indices.rank())) {
    reject("data of shape {} and indices of shape {} have too few axes for {} batch axes",
           shape_text(data.shape), shape_text(indices.shape), batch_axes);
  }
  const std::optional<int64_t> tuple = indices.shape.back().number();
  if (!tuple) return std::nullopt;
  if (*tuple > data.rank() - batch_axes) {
    reject("an index has {} parts for {} axes", *tuple, data.rank() - batch_axes);
  }
  Dims shape(indices.shape.begin(), indices.shape.end() - 1);
  for (int64_t axis = 0; axis < batch_axes; ++axis) {
    shape[axis] = same_size(shape[axis], data.shape[axis], "the batch sizes");
  }
  shape.insert(shape.end(), data.shape.begin() + batch_axes + *tuple, data.shape.end());
  return shape;
}

Slices find_slices(const Shape& data, const Tensor& indices, int64_t batch_axes) {
  const std::span tuple_axes = std::span(indices.shape()).first(indices.shape().size() - 1);
  const int64_t batches = element_count(tuple_axes.first(batch_axes));
  const int64_t tuples = element_count(tuple_axes.subspan(batch_axes));
  const std::span indexed = std::span(data).subspan(batch_axes, indices.shape().back());
  Slices slices{batches * element_count(indexed),
                element_count(std::span(data).subspan(batch_axes + indexed.size()))};
  slices.picked.reserve(batches * tuples);
  const Integers parts = widen<int64_t>(indices);
  auto part = parts.begin();
  for (int64_t batch = 0; batch < batches; ++batch) {
    for (int64_t tuple = 0; tuple < tuples; ++tuple) {
      int64_t slice = batch;
      for (const int64_t size : indexed) slice = slice * size + normalize_index(*part++, size);
      slices.picked.push_back(slice);
    }
  }
  return slices;
}

int64_t indexed_axis(const Attributes& attributes, int64_t rank) {
  return normalize_axis(attributes.integer("axis", 0), rank);
}

void require_element_indices(const ValueInfo& data, const ValueInfo& indices, int64_t axis) {
  require_type(indices, Types::indices);
  require_rank(indices, data.rank(), "the indices");
  for (int64_t other = 0; other < data.rank(); ++other) {
    if (other != axis && (indices.shape[other] - data.shape[other] - 1).is_nonnegative()) {
      reject("the indices are larger than the data along axis {}", other);
    }
  }
}

Slices find_elements(const Shape& data, const Tensor& indices, int64_t axis) {
  // Where each element would be if its index were 0.
  Layout origins{indices.shape(), Layout::dense(data).strides};
  const int64_t stride = std::exchange(origins.strides[axis], 0);
  Slices elements{element_count(data), 1, widen<int64_t>(indices)};
  for (Rows rows(std::array{Layout::dense(origins.shape), origins}); !rows.done(); rows.next()) {
    for (int64_t i = 0; i < rows.length(); ++i) {
      int64_t& place = elements.picked[rows.offset(0) + i];
      place = rows.offset(1) + i * rows.stride(1) + normalize_index(place, data[axis]) * stride;
    }
  }
  return elements;
}

}  // namespace keener
