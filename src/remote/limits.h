// What an agent takes. docs/remote.md lists those that users may meet.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace keener::remote {

using std::int64_t;

/// Rises when a message, or an operator that passes make, changes its meaning.
inline constexpr int protocol_version = 1;

inline constexpr int64_t mebibyte = 1 << 20;

inline constexpr int max_message_bytes = 64 * mebibyte;
inline constexpr int max_nodes = 1 << 16;
inline constexpr int max_values = 1 << 18;
/// For one node.
inline constexpr int max_attributes = 64;
/// The items of a list, or the bytes of a text or tensor.
inline constexpr int max_attribute_length = 4096;
inline constexpr int max_name_bytes = 64;
inline constexpr int max_variants = 64;
inline constexpr int max_rounds = 1000;
/// Warm and timed together, in one visit.
inline constexpr int max_runs = 1000;
inline constexpr int max_preparers = 32;

/// Float tensors of more elements travel as shapes only.
inline constexpr int64_t max_sent_floats = 4096;

/// What the agent's user may set.
struct Allowance {
  /// For the worker.
  int64_t memory_bytes = 0;
  /// For one request.
  double seconds = 120;
};

/// Refuses a message that breaks the protocol's rules.
template <typename... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) {
  fail(ErrorKind::invalid_input, format, std::forward<Values>(values)...);
}

/// `things` is a plural, such as "nodes".
inline void require_at_most(int64_t count, int64_t limit, std::string_view things) {
  if (count <= limit) return;
  fail(ErrorKind::unsupported, "there are {} {}; the limit is {}", count, things, limit);
}

}  // namespace keener::remote
