// The places that tensors of indices pick, for gathering and for scattering.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace keener {

/// The data as `count` slices of `length` elements, and the slice that each index picks.
struct Slices {
  int64_t count = 0;
  int64_t length = 0;
  Integers picked;
};

/// The shape of all the slices of `data` that the tuples along the last axis of `indices` pick.
std::optional<Dims> slices_shape(const ValueInfo& data, const ValueInfo& indices,
                                 int64_t batch_axes);
Slices find_slices(const Shape& data, const Tensor& indices, int64_t batch_axes);

/// The `axis` that Gather, GatherElements and ScatterElements index, in [0, rank).
int64_t indexed_axis(const Attributes& attributes, int64_t rank);

/// For indices that each stand for their own position's coordinate along `axis`.
void require_element_indices(const ValueInfo& data, const ValueInfo& indices, int64_t axis);
Slices find_elements(const Shape& data, const Tensor& indices, int64_t axis);

}  // namespace keener
