#include "base/copy.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace keener {
namespace {

struct PlaneStrides {
  int64_t row;
  int64_t column;
};

template <std::size_t element_size>
void copy_plane(const std::byte* source, PlaneStrides from, std::byte* target, PlaneStrides to,
                int64_t rows, int64_t columns) {
  constexpr auto size = static_cast<int64_t>(element_size);
  if (from.column == 1 && to.column == 1) {
    for (int64_t row = 0; row < rows; ++row) {
      std::memcpy(target + row * to.row * size, source + row * from.row * size, columns * size);
    }
    return;
  }
  // A transposition touches a cache line per element on one side. Square blocks use all of each
  // line before it is evicted.
  constexpr int64_t block = 16;
  for (int64_t top = 0; top < rows; top += block) {
    const int64_t bottom = std::min(top + block, rows);
    for (int64_t left = 0; left < columns; left += block) {
      const int64_t right = std::min(left + block, columns);
      for (int64_t row = top; row < bottom; ++row) {
        for (int64_t column = left; column < right; ++column) {
          std::memcpy(target + (row * to.row + column * to.column) * size,
                      source + (row * from.row + column * from.column) * size, element_size);
        }
      }
    }
  }
}

auto plane_copier(std::size_t element_size) {
  switch (element_size) {
    case 1: return copy_plane<1>;
    case 2: return copy_plane<2>;
    case 4: return copy_plane<4>;
    default: return copy_plane<8>;
  }
}

}  // namespace

PlaneCopy::PlaneCopy(const Layout& from, const Layout& to) {
  std::vector<Layout> merged = coalesce(std::array{to, from});
  if (merged.front().rank() == 1) {
    for (Layout& layout : merged) layout = layout.broadcast_to({1, layout.shape.front()});
  }
  AxisOrder axes = row_major_order(merged.front().rank());
  const Shape& source_strides = merged.back().strides;
  const auto contiguous = std::ranges::find(source_strides, 1) - source_strides.begin();
  if (contiguous < std::ssize(axes) - 1) std::swap(axes[contiguous], axes[axes.size() - 2]);
  to_ = merged.front().permuted(axes);
  from_ = merged.back().permuted(axes);
  planes_ = to_.size() == 0 ? 0 : to_.size() / (rows() * columns());
}

void PlaneCopy::copy(const void* source, void* target, std::size_t element_size, int64_t plane,
                     int64_t first_row, int64_t end_row) const {
  const std::size_t row_axis = to_.rank() - 2;
  const auto first_byte = [&](const Layout& layout) {
    const int64_t first = offset_at(layout, row_axis, plane) + first_row * layout.strides[row_axis];
    return first * static_cast<int64_t>(element_size);
  };
  plane_copier(element_size)(static_cast<const std::byte*>(source) + first_byte(from_),
                             {from_.strides[row_axis], from_.strides.back()},
                             static_cast<std::byte*>(target) + first_byte(to_),
                             {to_.strides[row_axis], to_.strides.back()}, end_row - first_row,
                             columns());
}

void copy_elements(const void* source, const Layout& from, void* target, const Layout& to,
                   std::size_t element_size) {
  const PlaneCopy planes(from, to);
  for (int64_t plane = 0; plane < planes.planes(); ++plane) {
    planes.copy(source, target, element_size, plane, 0, planes.rows());
  }
}

Tensor gather_elements(const Tensor& source, const Layout& layout) {
  Tensor result(source.type(), layout.shape);
  copy_elements(source.data(), layout, result.data(), Layout::dense(layout.shape),
                size_of(source.type()));
  return result;
}

}  // namespace keener
