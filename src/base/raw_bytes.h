// A tensor's elements as they lie in memory, for files and the wire.
#pragma once

#include <string_view>

#include "keener/tensor.h"

namespace keener {

inline std::string_view raw_bytes_of(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.data()), tensor.byte_size()};
}

}  // namespace keener
