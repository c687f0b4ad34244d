#include "openvx/models/tensors.h"

namespace keener::vx {
namespace {

vx_enum item_type_of(DataType type, ModelFormat format) {
  switch (type) {
    case DataType::float16: return VX_TYPE_FLOAT16;
    case DataType::float32: return VX_TYPE_FLOAT32;
    case DataType::float64: return VX_TYPE_FLOAT64;
    case DataType::int8: return VX_TYPE_INT8;
    case DataType::int16: return VX_TYPE_INT16;
    case DataType::int32: return VX_TYPE_INT32;
    case DataType::int64: return format == ModelFormat::nnef ? VX_TYPE_INT32 : VX_TYPE_INT64;
    case DataType::uint8: return VX_TYPE_UINT8;
    case DataType::uint16: return VX_TYPE_UINT16;
    case DataType::uint32: return VX_TYPE_UINT32;
    case DataType::uint64: return VX_TYPE_UINT64;
    case DataType::boolean: return VX_TYPE_BOOL;
    default: refuse(VX_ERROR_NOT_SUPPORTED, "OpenVX has no tensors of {}", name_of(type));
  }
}

}  // namespace

Form form_of(DataType type, const Shape& shape, ModelFormat format) {
  std::vector<vx_size> dims(shape.begin(), shape.end());
  if (dims.empty()) dims = {1};
  return Form::of_tensor(dims, item_type_of(type, format));
}

// Where the sizes of items differ, OpenVX's are vx_int32 or vx_bool, which is the same.

EngineTensor to_engine(const Tensor& tensor, DataType type, Shape shape) {
  const std::shared_ptr<void> items = std::const_pointer_cast<void>(tensor.dense_input());
  if (size_of(type) == tensor.item_bytes()) return {type, std::move(shape), items};
  EngineTensor converted(type, std::move(shape));
  const std::span words(static_cast<const vx_int32*>(items.get()), converted.size());
  if (type == DataType::boolean) {
    std::ranges::copy(words, converted.values<bool>().begin());
  } else {
    std::ranges::copy(words, converted.values<int64_t>().begin());
  }
  return converted;
}

void copy_from_engine(const EngineTensor& source, Tensor& target) {
  target.write_dense([&](void* items) {
    if (size_of(source.type()) == target.item_bytes()) {
      std::memcpy(items, source.data(), source.byte_size());
    } else if (source.type() == DataType::boolean) {
      std::ranges::copy(source.values<bool>(), static_cast<vx_bool*>(items));
    } else {
      std::ranges::transform(source.values<int64_t>(), static_cast<vx_int32*>(items),
                             [](int64_t value) {
                               require(std::in_range<vx_int32>(value), VX_ERROR_INVALID_VALUE,
                                       "the result {} does not fit 32 bits", value);
                               return static_cast<vx_int32>(value);
                             });
    }
  });
}

}  // namespace keener::vx
