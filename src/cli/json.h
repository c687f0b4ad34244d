// JSON documents to print. Only json.cpp pays for compiling the JSON library.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace keener::cli {

// NOLINTBEGIN(google-explicit-constructor): documents are written as nested braces.
struct Json {
  struct Member;
  using Array = std::vector<Json>;
  using Object = std::vector<Member>;

  Json() = default;
  Json(bool truth) : value(truth) {}
  template <std::signed_integral Integer>
  Json(Integer number) : value(std::int64_t{number}) {}
  template <std::unsigned_integral Integer>
  Json(Integer number) : value(std::uint64_t{number}) {}
  Json(double number) : value(number) {}
  Json(std::string text) : value(std::move(text)) {}
  Json(const char*) = delete;  // It would turn into a bool.
  Json(Array elements);
  Json(Object members);
  template <typename Element>
  Json(const std::vector<Element>& elements) : Json(Array(elements.begin(), elements.end())) {}

  std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string,
               std::shared_ptr<const Array>, std::shared_ptr<const Object>>
      value;
};
// NOLINTEND(google-explicit-constructor)

struct Json::Member {
  std::string key;
  Json value;
};

/// Always valid: NaN and infinities become null, and bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& document);
/// From a text that Keener has just written.
Json::Object parse_object(const std::string& text);

}  // namespace keener::cli
