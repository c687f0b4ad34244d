// The caller's side of every vxQuery and vxSet...Attribute function.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include "openvx/objects/status.h"

namespace keener::vx {

inline void require_attribute_size(vx_enum attribute, vx_size size, vx_size needed) {
  require(size == needed, VX_ERROR_INVALID_PARAMETERS, "attribute {:#x} takes {} bytes, not {}",
          attribute, needed, size);
}

[[noreturn]] inline void refuse_attribute(vx_enum attribute) {
  refuse(VX_ERROR_NOT_SUPPORTED, "{:#x} is not an attribute that this call takes", attribute);
}

// NOLINTBEGIN(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion): some
// values are handles.

struct Query {
  vx_enum attribute;
  void* target;
  vx_size size;

  /// The type is the specification's for the attribute, and so is always spelled out.
  template <typename T>
  void answer(const std::type_identity_t<T>& value) const {
    require_attribute_size(attribute, size, sizeof(T));
    std::memcpy(given(target), &value, sizeof(T));
  }

  /// The caller may give more room than is needed.
  template <typename T>
  void answer_list(std::span<const T> values) const {
    require_attribute_size(attribute, std::min(size, values.size_bytes()), values.size_bytes());
    std::ranges::copy(values, static_cast<T*>(given(target)));
  }

  /// As much as fits, and a terminator.
  void answer_text(std::string_view text) const {
    require(size > 0, VX_ERROR_INVALID_PARAMETERS, "there is no room for a text");
    char* const characters = static_cast<char*>(given(target));
    characters[text.copy(characters, size - 1)] = '\0';
  }
};

struct Setting {
  vx_enum attribute;
  const void* source;
  vx_size size;

  template <typename T>
  [[nodiscard]] T value() const {
    require_attribute_size(attribute, size, sizeof(T));
    T result;
    std::memcpy(&result, given(source), sizeof(T));
    return result;
  }
};

// NOLINTEND(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion)

}  // namespace keener::vx
