// Shapes, and where their elements lie in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "keener/tensor.h"

namespace keener {

using std::int64_t;

/// The most axes that a tensor may have. It lets loops over axes keep their state on the stack.
inline constexpr int max_rank = 32;

/// The number of elements. Throws on a negative size, an overflow, or too many axes.
int64_t element_count(std::span<const int64_t> shape);

/// Such as "1x3x224x224", or "scalar".
std::string shape_text(std::span<const int64_t> shape);

/// Axes from the outermost in memory to the innermost. Channels-last images are {0, 2, 3, 1}.
using AxisOrder = std::vector<int64_t>;

AxisOrder row_major_order(std::size_t rank);
/// Row-major, but with `axis` innermost.
AxisOrder order_with_innermost(std::size_t rank, int64_t axis);

/// Element `index` lies at `offset + dot(index, strides)`, counted in elements. A stride may be
/// negative or zero. That of an axis of size 1 means nothing.
struct Layout {
  Shape shape;
  Shape strides;
  int64_t offset = 0;

  /// Row-major and without gaps.
  static Layout dense(Shape shape);
  static Layout dense(Shape shape, const AxisOrder& order);
  /// The same, but with the rows along the order's last axis a multiple of `alignment` apart.
  static Layout padded(Shape shape, const AxisOrder& order, int64_t alignment);

  [[nodiscard]] std::size_t rank() const { return shape.size(); }
  [[nodiscard]] int64_t size() const { return element_count(shape); }
  [[nodiscard]] bool is_dense() const;
  [[nodiscard]] bool is_dense(const AxisOrder& order) const;
  /// Whether neighbours along `axis` are neighbours in memory.
  [[nodiscard]] bool is_contiguous_along(int64_t axis) const;
  /// The distance between rows, if the elements, taken in `order`, are evenly spaced rows that are
  /// contiguous along its last axis.
  [[nodiscard]] std::optional<int64_t> row_stride(const AxisOrder& order) const;
  /// The axes by falling stride. Those that take no memory keep their row-major place.
  [[nodiscard]] AxisOrder order() const;

  /// Axis i of the result is axis `axes[i]` of this.
  [[nodiscard]] Layout permuted(std::span<const int64_t> axes) const;
  /// `count` elements along `axis`, from `start`, `step` apart.
  [[nodiscard]] Layout sliced(int64_t axis, int64_t start, int64_t count, int64_t step = 1) const;
  /// Repeats elements to fill `target`, by NumPy's rule, which the caller has checked.
  [[nodiscard]] Layout broadcast_to(const Shape& target) const;
  /// The same elements in row-major sequence under another shape, if strides can express that.
  [[nodiscard]] std::optional<Layout> reshaped(const Shape& target) const;

  bool operator==(const Layout&) const = default;
};

/// The first elements along `axis`, without that axis.
Layout without_axis(Layout layout, int64_t axis);
/// The axes in [begin, end) alone, at the first position along each of the others.
Layout axes_between(const Layout& layout, std::size_t begin, std::size_t end);

/// Rewrites layouts of one shape with as few axes as will visit the same elements together, in the
/// memory order of the first. At least one axis remains.
std::vector<Layout> coalesce(std::span<const Layout> layouts);

/// The offset of the element that comes `position`th in row-major sequence over the leading `axes`.
int64_t offset_at(const Layout& layout, std::size_t axes, int64_t position);

}  // namespace keener
