#include "nic/query.h"

#include <charconv>
#include <cmath>

#include "base/words.h"
#include "devices/vta/link/link.h"
#include "serve/failure.h"
#include "serve/http/url.h"

namespace keener::nic {

using serve::mention;
using serve::refuse;
using serve::Status;

int64_t read_count(std::string_view what, std::string_view text) {
  if (const std::optional<int64_t> count = vta::parse_address(text)) return *count;
  refuse(Status::bad_request, "{} is {}, but must be a whole number, in decimal or after 0x", what,
         mention(text));
}

Query::Query(std::string_view target) {
  const std::size_t mark = target.find('?');
  if (mark == std::string_view::npos) return;
  for (const std::string_view setting : split(target.substr(mark + 1), "&")) {
    if (setting.empty()) continue;
    const std::string_view name = setting.substr(0, setting.find('='));
    const std::string_view value = setting.substr(std::min(name.size() + 1, setting.size()));
    if (!values_.emplace(name, serve::percent_decoded(value)).second) {
      refuse(Status::bad_request, "the parameter {} is given twice", mention(name));
    }
  }
}

std::string Query::text(std::string_view name, std::optional<std::string_view> otherwise) {
  const auto entry = values_.find(name);
  if (entry != values_.end()) return std::move(values_.extract(entry).mapped());
  if (!otherwise) refuse(Status::bad_request, "this call needs the parameter '{}'", name);
  return std::string(*otherwise);
}

int64_t Query::count(std::string_view name, std::optional<std::string_view> otherwise) {
  return read_count(name, text(name, otherwise));
}

float Query::number(std::string_view name, std::optional<std::string_view> otherwise) {
  const std::string given = text(name, otherwise);
  const std::string_view digits = given;
  float value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error == std::errc() && end == digits.end() && std::isfinite(value)) return value;
  refuse(Status::bad_request, "{} is {}, but must be a number", name, mention(given));
}

void Query::require_all_taken() const {
  if (is_empty()) return;
  refuse(Status::bad_request, "this call has no parameter {}", mention(values_.begin()->first));
}

}  // namespace keener::nic
