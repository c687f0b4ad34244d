// Inside the library, a failure is an exception that carries the status for the C boundary.
#pragma once

#include <VX/vx.h>
#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace keener::vx {

class Failure : public std::runtime_error {
 public:
  Failure(vx_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  /// The exception that is being handled, whatever its type.
  static Failure current();

  [[nodiscard]] vx_status status() const { return status_; }

 private:
  vx_status status_;
};

[[noreturn]] void refuse_formatted(vx_status status, fmt::string_view format,
                                   fmt::format_args values);

template <typename... Values>
[[noreturn]] void refuse(vx_status status, fmt::format_string<Values...> format,
                         Values&&... values) {
  refuse_formatted(status, format, fmt::make_format_args(values...));
}

template <typename... Values>
void require(bool holds, vx_status status, fmt::format_string<Values...> format,
             Values&&... values) {
  if (!holds) refuse_formatted(status, format, fmt::make_format_args(values...));
}

/// A caller's pointer, which must not be null.
template <typename Pointer>
Pointer given(Pointer pointer) {
  require(pointer != nullptr, VX_ERROR_INVALID_PARAMETERS, "a pointer is null");
  return pointer;
}

}  // namespace keener::vx
