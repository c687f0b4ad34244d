#pragma once

#include <string_view>

#include "devices/opencl/context.h"
#include "keener/tensor.h"

namespace keener::opencl {

/// How a kernel sees an array's elements.
struct ElementType {
  /// OpenCL C's name. Empty for an array that is absent.
  std::string_view name;
  int64_t bytes = 0;

  /// As they are on the host. The floats that kernels do not compute with are just bits.
  static ElementType of(DataType type);
};

inline constexpr ElementType half_type{"half", 2};

/// A device at one precision.
struct Machine {
  std::shared_ptr<Context> context;
  /// float32 tensors are kept as halves. Arithmetic is still on floats.
  bool stores_halves = false;
  /// How many may copy a tensor on its way to or from the device.
  int host_threads = 1;

  [[nodiscard]] const Hardware& hardware() const { return context->hardware(); }
  [[nodiscard]] bool narrows(DataType type) const {
    return stores_halves && type == DataType::float32;
  }
  [[nodiscard]] ElementType stored(DataType type) const {
    return narrows(type) ? half_type : ElementType::of(type);
  }
  /// A buffer with these elements, as the device keeps them.
  [[nodiscard]] Buffer store(const Tensor& tensor) const;
};

}  // namespace keener::opencl
