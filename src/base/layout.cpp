#include "base/layout.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>

#include "base/arithmetic.h"

namespace keener {

int64_t element_count(std::span<const int64_t> shape) {
  if (shape.size() > max_rank) {
    fail(ErrorKind::unsupported, "a tensor has {} axes; the limit is {}", shape.size(), max_rank);
  }
  // An empty tensor's other sizes still multiply into strides, so they too must not overflow.
  int64_t count = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) fail(ErrorKind::invalid_model, "shape {} has a negative size", shape_text(shape));
    empty = empty || size == 0;
    count = checked_multiply(count, std::max<int64_t>(size, 1));
  }
  return empty ? 0 : count;
}

std::string shape_text(std::span<const int64_t> shape) {
  std::string text;
  for (const int64_t size : shape) text += (text.empty() ? "" : "x") + std::to_string(size);
  return shape.empty() ? "scalar" : text;
}

AxisOrder row_major_order(std::size_t rank) {
  AxisOrder order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

AxisOrder order_with_innermost(std::size_t rank, int64_t axis) {
  AxisOrder order = row_major_order(rank);
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  return order;
}

Layout Layout::dense(Shape shape) {
  const AxisOrder order = row_major_order(shape.size());
  return dense(std::move(shape), order);
}

Layout Layout::dense(Shape shape, const AxisOrder& order) {
  return padded(std::move(shape), order, 1);
}

Layout Layout::padded(Shape shape, const AxisOrder& order, int64_t alignment) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (const int64_t axis : std::views::reverse(order)) {
    strides[axis] = stride;
    stride = checked_multiply(stride, std::max<int64_t>(shape[axis], 1));
    if (axis == order.back()) stride = checked_multiply(ceil_div(stride, alignment), alignment);
  }
  return {std::move(shape), std::move(strides)};
}

bool Layout::is_dense() const { return is_dense(row_major_order(rank())); }

bool Layout::is_dense(const AxisOrder& order) const {
  int64_t stride = 1;
  for (const int64_t axis : std::views::reverse(order)) {
    if (shape[axis] != 1 && strides[axis] != stride) return size() == 0;
    stride *= shape[axis];
  }
  return true;
}

bool Layout::is_contiguous_along(int64_t axis) const {
  return shape[axis] <= 1 || strides[axis] == 1;
}

std::optional<int64_t> Layout::row_stride(const AxisOrder& order) const {
  if (order.empty()) return 1;
  if (!is_contiguous_along(order.back())) return std::nullopt;
  int64_t stride = shape[order.back()];
  int64_t rows = 1;
  for (auto axis = order.rbegin() + 1; axis != order.rend(); ++axis) {
    if (shape[*axis] <= 1) continue;
    if (rows == 1) stride = strides[*axis];
    if (strides[*axis] != stride * rows) return std::nullopt;
    rows *= shape[*axis];
  }
  return stride;
}

AxisOrder Layout::order() const {
  AxisOrder order = row_major_order(rank());
  AxisOrder places;
  std::ranges::copy_if(order, std::back_inserter(places),
                       [&](int64_t axis) { return shape[axis] > 1 && strides[axis] != 0; });
  AxisOrder sorted = places;
  std::ranges::sort(sorted, {},
                    [&](int64_t axis) { return std::pair(-std::abs(strides[axis]), axis); });
  for (std::size_t i = 0; i < places.size(); ++i) order[places[i]] = sorted[i];
  return order;
}

Layout Layout::permuted(std::span<const int64_t> axes) const {
  Layout result{Shape(axes.size()), Shape(axes.size()), offset};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    result.shape[i] = shape[axes[i]];
    result.strides[i] = strides[axes[i]];
  }
  return result;
}

Layout Layout::sliced(int64_t axis, int64_t start, int64_t count, int64_t step) const {
  Layout result = *this;
  result.shape[axis] = count;
  if (count > 0) result.offset += start * strides[axis];
  if (count > 1) result.strides[axis] *= step;
  return result;
}

Layout Layout::broadcast_to(const Shape& target) const {
  Layout result{target, Shape(target.size(), 0), offset};
  const std::size_t added = target.size() - rank();
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    if (shape[axis] != 1) result.strides[added + axis] = strides[axis];
  }
  return result;
}

std::optional<Layout> Layout::reshaped(const Shape& target) const {
  Layout result = dense(target);
  result.offset = offset;
  if (size() <= 1) return result;

  // From the innermost axis outwards, each new axis takes its elements from a run of old axes that
  // are evenly spaced in memory.
  std::size_t next_old = rank();
  int64_t run_size = 1;
  int64_t run_stride = 0;
  for (std::size_t axis = target.size(); axis-- > 0;) {
    while (run_size % target[axis] != 0) {
      const std::size_t old = --next_old;
      if (shape[old] == 1) continue;
      if (run_size == 1) run_stride = strides[old];
      if (strides[old] != run_stride * run_size) return std::nullopt;
      run_size *= shape[old];
    }
    result.strides[axis] = run_stride;
    run_size /= target[axis];
    run_stride *= target[axis];
  }
  return result;
}

Layout without_axis(Layout layout, int64_t axis) {
  layout.shape.erase(layout.shape.begin() + axis);
  layout.strides.erase(layout.strides.begin() + axis);
  return layout;
}

Layout axes_between(const Layout& layout, std::size_t begin, std::size_t end) {
  const AxisOrder axes = row_major_order(end);
  return layout.permuted(std::span(axes).subspan(begin));
}

std::vector<Layout> coalesce(std::span<const Layout> layouts) {
  std::vector<Layout> merged;
  merged.reserve(layouts.size());
  for (const Layout& layout : layouts) merged.push_back({{}, {}, layout.offset});

  for (const int64_t axis : layouts.front().order()) {
    const int64_t size = layouts.front().shape[axis];
    if (size == 1) continue;
    bool joins = !merged.front().shape.empty();
    for (std::size_t i = 0; joins && i < layouts.size(); ++i) {
      joins = merged[i].strides.back() == layouts[i].strides[axis] * size;
    }
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      if (!joins) {
        merged[i].shape.push_back(1);
        merged[i].strides.push_back(0);
      }
      merged[i].shape.back() *= size;
      merged[i].strides.back() = layouts[i].strides[axis];
    }
  }
  for (Layout& layout : merged) {
    if (layout.shape.empty()) layout = {{1}, {1}, layout.offset};
  }
  return merged;
}

int64_t offset_at(const Layout& layout, std::size_t axes, int64_t position) {
  int64_t offset = layout.offset;
  for (std::size_t axis = axes; axis-- > 0;) {
    offset += position % layout.shape[axis] * layout.strides[axis];
    position /= layout.shape[axis];
  }
  return offset;
}

}  // namespace keener
