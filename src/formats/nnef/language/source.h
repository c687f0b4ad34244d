// A text, places in it, and errors that point at them.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace keener::nnef {

/// It must outlive all that is parsed from it.
struct Source {
  std::string name;
  std::string_view text;
};

struct Place {
  const Source* source = nullptr;
  /// Part of the source's text.
  std::string_view text;

  /// Such as "graph.nnef:7:14".
  [[nodiscard]] std::string position() const;
  /// The position and the message, then the line with a caret under it.
  [[nodiscard]] std::string annotated(std::string_view message) const;
};

template <typename... Values>
[[noreturn]] void fail_at(const Place& place, fmt::format_string<Values...> format,
                          Values&&... values) {
  throw Error(ErrorKind::invalid_model,
              place.annotated(fmt::vformat(format, fmt::make_format_args(values...))));
}

/// For what is valid, but past a limit or not built.
template <typename... Values>
[[noreturn]] void refuse_at(const Place& place, fmt::format_string<Values...> format,
                            Values&&... values) {
  throw Error(ErrorKind::unsupported,
              place.annotated(fmt::vformat(format, fmt::make_format_args(values...))));
}

}  // namespace keener::nnef
