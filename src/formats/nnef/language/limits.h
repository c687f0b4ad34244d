// What a model may ask of the reader. docs/nnef.md states these.
#pragma once

#include <cstddef>
#include <cstdint>

namespace keener::nnef::limits {

inline constexpr std::size_t text_bytes = std::size_t{64} << 20;
inline constexpr std::int64_t expressions = 4'000'000;
/// Of expressions within each other, and the parts of one type.
inline constexpr int nesting = 256;
/// Of fragments within each other. A recurrent layer is written as one call for each step.
inline constexpr int call_depth = 1000;
/// Of expressions across all those calls, which is what takes the stack.
inline constexpr int evaluation_depth = 3 * call_depth;
/// Expressions evaluated, and the items and characters that they make or compare.
inline constexpr std::int64_t steps = 16'000'000;
inline constexpr std::int64_t operations = 200'000;
/// Of the tables that borders and windows are turned into.
inline constexpr std::int64_t table_elements = std::int64_t{1} << 24;
inline constexpr std::int64_t nodes = 1'000'000;
inline constexpr std::int64_t unpacked_bytes = std::int64_t{8} << 30;
inline constexpr std::int64_t archive_entries = 100'000;

}  // namespace keener::nnef::limits
