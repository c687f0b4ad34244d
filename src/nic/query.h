// The parameters after a URL's question mark. What is wrong with them throws a serve::Failure.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace keener::nic {

using std::int64_t;

/// Decimal, or hexadecimal after "0x". `what` is for the message.
int64_t read_count(std::string_view what, std::string_view text);

class Query {
 public:
  explicit Query(std::string_view target);

  [[nodiscard]] bool is_empty() const { return values_.empty(); }

  // Each takes its parameter out. That must be there, unless it has an `otherwise`.
  std::string text(std::string_view name, std::optional<std::string_view> otherwise = {});
  int64_t count(std::string_view name, std::optional<std::string_view> otherwise = {});
  /// A finite one.
  float number(std::string_view name, std::optional<std::string_view> otherwise = {});

  /// A mistyped name must not pass for one that was left out.
  void require_all_taken() const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace keener::nic
