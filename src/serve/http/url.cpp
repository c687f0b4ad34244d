#include "serve/http/url.h"

#include <charconv>

#include "serve/failure.h"

namespace keener::serve {

std::string_view path_of(std::string_view target) { return target.substr(0, target.find('?')); }

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = text[at];
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.begin() + 2) {
        refuse(Status::bad_request, "a '%' in a URL must come before two hexadecimal digits");
      }
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

void refuse_path(std::string_view path) {
  refuse(Status::not_found, "nothing is served at {}", mention(path));
}

}  // namespace keener::serve
