#include "openvx/objects/tables.h"

#include <bit>

#include "openvx/objects/image.h"

namespace keener::vx {

std::shared_ptr<Scalar> Scalar::of(Context& context, vx_enum type, const void* value,
                                   vx_size size) {
  auto scalar = make<Scalar>({context}, {VX_TYPE_SCALAR, type});
  scalar->require_size(size);
  if (value != nullptr) std::memcpy(scalar->write<std::byte>().data(), value, size);
  return scalar;
}

void Scalar::require_size(vx_size size) const {
  const vx_size own = whole().item_bytes;
  require(size == own, VX_ERROR_INVALID_PARAMETERS, "the scalar has {} bytes, not {}", own, size);
}

void Scalar::lay_out() { make_block(1, context().size_of(form_.item_type)); }

void Array::lay_out() {
  size_ = 0;
  make_block(form_.count, context().size_of(form_.item_type));
}

Patch Array::room(vx_size start, vx_size count) const {
  const vx_size item_bytes = context().size_of(form_.item_type);
  return {blocks_.front(), start * item_bytes, item_bytes, {{count, item_bytes}}};
}

void Array::append(vx_size count, const void* items, vx_size stride) {
  require_access(VX_WRITE_ONLY);
  require(count <= form_.count - size_, VX_FAILURE, "the array has room for {} more items, not {}",
          form_.count - size_, count);
  if (count == 0) return;
  const Patch added = room(size_, count);
  if (stride == 0) stride = added.item_bytes;
  added.copy(const_cast<void*>(items), {&stride, 1}, VX_WRITE_ONLY, VX_MEMORY_TYPE_HOST);
  size_ += count;
}

void Array::truncate(vx_size size) {
  require(size <= size_, VX_ERROR_INVALID_PARAMETERS, "the array has only {} items, not {}", size_,
          size);
  size_ = size;
}

Patch Array::patch(vx_size start, vx_size end) const {
  require_access(VX_READ_ONLY);
  require(start < end && end <= size_, VX_ERROR_INVALID_PARAMETERS,
          "the range from {} to {} is empty, or is not within the array's {} items", start, end,
          size_);
  return room(start, end - start);
}

void Array::query(const Query& query) {
  switch (query.attribute) {
    case VX_ARRAY_NUMITEMS: return query.answer<vx_size>(size_);
    case VX_ARRAY_ITEMSIZE:
      return query.answer<vx_size>(form_.item_type != 0 ? context().size_of(form_.item_type) : 0);
    default: Data::query(query);
  }
}

void Lut::lay_out() {
  require(form_.item_type == VX_TYPE_UINT8 || form_.item_type == VX_TYPE_INT16,
          VX_ERROR_INVALID_TYPE, "a look-up table holds VX_TYPE_UINT8 or VX_TYPE_INT16");
  const vx_size item_bytes = context().size_of(form_.item_type);
  const vx_size most = vx_size{1} << (8 * item_bytes);
  require(form_.count <= most, VX_ERROR_INVALID_PARAMETERS,
          "this look-up table has at most {} entries, not {}", most, form_.count);
  make_block(form_.count, item_bytes);
}

vx_uint32 Lut::offset() const { return form_.item_type == VX_TYPE_INT16 ? form_.count / 2 : 0; }

void Lut::query(const Query& query) {
  switch (query.attribute) {
    case VX_LUT_SIZE:
      return query.answer<vx_size>(form_.count * context().size_of(form_.item_type));
    case VX_LUT_OFFSET: return query.answer<vx_uint32>(offset());
    default: Data::query(query);
  }
}

void Distribution::lay_out() { make_block(form_.count, sizeof(vx_uint32)); }

void Distribution::query(const Query& query) {
  switch (query.attribute) {
    case VX_DISTRIBUTION_DIMENSIONS: return query.answer<vx_size>(1);
    case VX_DISTRIBUTION_SIZE: return query.answer<vx_size>(form_.count * sizeof(vx_uint32));
    case VX_DISTRIBUTION_WINDOW: {
      const bool is_even = form_.count != 0 && form_.range % form_.count == 0;
      return query.answer<vx_uint32>(is_even ? form_.range / form_.count : 0);
    }
    default: Data::query(query);
  }
}

void Matrix::lay_out() {
  require(form_.item_type <= VX_TYPE_FLOAT64, VX_ERROR_INVALID_TYPE,
          "a matrix's items are numbers, and {:#x} is not", form_.item_type);
  make_block(checked_bytes(form_.columns, form_.rows), context().size_of(form_.item_type));
}

vx_coordinates2d_t Matrix::origin() const {
  return origin_.value_or(vx_coordinates2d_t{static_cast<vx_uint32>(form_.columns / 2),
                                             static_cast<vx_uint32>(form_.rows / 2)});
}

void Matrix::draw(vx_enum pattern, vx_size origin_column, vx_size origin_row) {
  require(pattern >= VX_PATTERN_BOX && pattern <= VX_PATTERN_OTHER, VX_ERROR_INVALID_PARAMETERS,
          "{:#x} is not a pattern", pattern);
  const vx_size columns = form_.columns;
  const vx_size rows = form_.rows;
  require(origin_column < columns && origin_row < rows, VX_ERROR_INVALID_PARAMETERS,
          "the origin is outside the matrix");
  pattern_ = pattern;
  origin_ = {static_cast<vx_uint32>(origin_column), static_cast<vx_uint32>(origin_row)};
  if (pattern == VX_PATTERN_OTHER) return;
  // From -1 to 1 across the matrix.
  const auto squared_distance = [](vx_size index, vx_size size) {
    const double distance = static_cast<double>(2 * index + 1) / static_cast<double>(size) - 1;
    return distance * distance;
  };
  const std::span<vx_uint8> cells = write<vx_uint8>();
  for (vx_size y = 0; y < rows; ++y) {
    for (vx_size x = 0; x < columns; ++x) {
      bool is_set = true;
      if (pattern == VX_PATTERN_CROSS) is_set = x == columns / 2 || y == rows / 2;
      if (pattern == VX_PATTERN_DISK) {
        is_set = squared_distance(x, columns) + squared_distance(y, rows) <= 1;
      }
      cells[y * columns + x] = is_set ? 255 : 0;
    }
  }
  is_read_only_ = true;
}

void Matrix::query(const Query& query) {
  switch (query.attribute) {
    case VX_MATRIX_SIZE: return query.answer<vx_size>(blocks_.empty() ? 0 : blocks_[0]->size());
    case VX_MATRIX_ORIGIN: return query.answer<vx_coordinates2d_t>(origin());
    case VX_MATRIX_PATTERN: return query.answer<vx_enum>(pattern_);
    default: Data::query(query);
  }
}

void Convolution::lay_out() {
  for (const vx_size side : {form_.columns, form_.rows}) {
    require(side % 2 == 1 && side >= 3 && side <= longest_filter, VX_ERROR_INVALID_DIMENSION,
            "a convolution's sides are odd, from 3 to {}, not {}", longest_filter, side);
  }
  make_block(form_.columns * form_.rows, sizeof(vx_int16));
}

void Convolution::query(const Query& query) {
  switch (query.attribute) {
    case VX_CONVOLUTION_SCALE: return query.answer<vx_uint32>(scale_);
    case VX_CONVOLUTION_SIZE:
      return query.answer<vx_size>(form_.columns * form_.rows * sizeof(vx_int16));
    default: Data::query(query);
  }
}

void Convolution::set(const Setting& setting) {
  if (setting.attribute != VX_CONVOLUTION_SCALE) return Data::set(setting);
  const auto scale = setting.value<vx_uint32>();
  require(std::has_single_bit(scale), VX_ERROR_INVALID_VALUE,
          "a convolution's scale is a power of two, not {}", scale);
  scale_ = scale;
}

void Threshold::lay_out() {
  require(form_.item_type == VX_THRESHOLD_TYPE_BINARY || form_.item_type == VX_THRESHOLD_TYPE_RANGE,
          VX_ERROR_INVALID_TYPE, "{:#x} is not a type of threshold", form_.item_type);
  Format::of(form_.format);
  Format::of(form_.output_format);
  constexpr vx_size parts = 4;
  make_block(parts, sizeof(vx_pixel_value_t));
  vx_pixel_value_t& when_true = write<vx_pixel_value_t>()[static_cast<int>(Part::when_true)];
  std::memset(&when_true, 0xff, Format::of(form_.output_format).planes[0].pixel_bytes);
}

int Threshold::value(Part part) const {
  const vx_pixel_value_t& pixel = read<vx_pixel_value_t>()[static_cast<int>(part)];
  const bool is_input = part == Part::lower || part == Part::upper;
  return (is_input ? form_.format : form_.output_format) == VX_DF_IMAGE_S16 ? pixel.S16 : pixel.U8;
}

Patch Threshold::patch(Part part) const {
  Patch one = whole();
  one.item_bytes = sizeof(vx_pixel_value_t);
  one.offset = static_cast<vx_size>(part) * one.item_bytes;
  return one;
}

void Remap::lay_out() {
  make_block(checked_bytes(form_.width, form_.height), sizeof(vx_coordinates2df_t));
}

Patch Remap::patch(const vx_rectangle_t& rectangle, vx_enum coordinate_type) const {
  require_access(VX_READ_ONLY);
  require(coordinate_type == VX_TYPE_COORDINATES2DF, VX_ERROR_INVALID_PARAMETERS,
          "a remap's coordinates are VX_TYPE_COORDINATES2DF");
  const auto [x, y] = Rectangle{{0, form_.width}, {0, form_.height}}.part(rectangle);
  constexpr vx_size each = sizeof(vx_coordinates2df_t);
  const vx_size stride = form_.width * each;
  return {
      .block = blocks_.front(),
      .offset = y.begin * stride + x.begin * each,
      .item_bytes = each,
      .axes = {{static_cast<vx_size>(x.size()), each}, {static_cast<vx_size>(y.size()), stride}}};
}

}  // namespace keener::vx
