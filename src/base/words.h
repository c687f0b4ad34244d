// Taking apart the lists and numbers that people type. Spaces around a part mean nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keener {

std::string_view trimmed(std::string_view text);

/// Some editors start a UTF-8 file with one.
std::string_view without_byte_order_mark(std::string_view text);

/// Of ASCII letters alone.
std::string lower_case(std::string_view text);

/// The trimmed parts between any of `separators`. Blank text has none.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::optional<std::int64_t> whole_number(std::string_view text);

/// Empty unless every part is a whole number of `least` or more.
std::optional<std::vector<std::int64_t>> whole_numbers(std::string_view text,
                                                       std::string_view separators,
                                                       std::int64_t least);

}  // namespace keener
