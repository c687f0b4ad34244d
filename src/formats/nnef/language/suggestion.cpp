#include "formats/nnef/language/suggestion.h"

#include <fmt/core.h>

#include <cctype>

namespace keener::nnef {
namespace {

/// Whether they differ only in case, or by one letter that is added, changed or swapped.
bool is_a_slip_from(std::string_view left, std::string_view right) {
  const auto same = [](char a, char b) { return std::tolower(a) == std::tolower(b); };
  for (; !left.empty() && !right.empty() && same(left[0], right[0]); left.remove_prefix(1)) {
    right.remove_prefix(1);
  }
  for (; !left.empty() && !right.empty() && same(left.back(), right.back());
       left.remove_suffix(1)) {
    right.remove_suffix(1);
  }
  return (left.size() <= 1 && right.size() <= 1) ||
         (left.size() == 2 && right.size() == 2 && left[0] == right[1] && left[1] == right[0]);
}

}  // namespace

std::string suggestion(std::string_view typed, std::span<const std::string_view> names) {
  std::string_view best;
  for (const std::string_view name : names) {
    const bool is_near = name.size() > 2 && is_a_slip_from(typed, name);
    if (is_near && (best.empty() || name < best)) best = name;
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

}  // namespace keener::nnef
