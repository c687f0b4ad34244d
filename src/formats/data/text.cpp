#include "formats/data/text.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "base/error.h"
#include "base/words.h"

namespace keener {
namespace {

constexpr std::string_view replacement_character = "\xef\xbf\xbd";

class Utf8Checker {
 public:
  /// How much of the start of `text` is UTF-8.
  [[nodiscard]] std::size_t valid_length(std::string_view text) const {
    char* source = const_cast<char*>(text.data());  // It is only read.
    std::size_t unread = text.size();
    std::array<char, 4096> copy;
    do {
      char* target = copy.data();
      std::size_t space = copy.size();
      errno = 0;
      iconv(converter_.get(), &source, &unread, &target, &space);
    } while (errno == E2BIG);
    return text.size() - unread;
  }

 private:
  std::unique_ptr<void, decltype(&iconv_close)> converter_{iconv_open("UTF-8", "UTF-8"),
                                                           iconv_close};
};

/// Of the line in which `start` ends. Lines end in LF, CR LF or CR.
std::size_t last_line_number(std::string_view start) {
  std::size_t number = 1;
  for (std::size_t i = 0; i < start.size(); ++i) {
    if (start[i] == '\n' || (start[i] == '\r' && start.substr(i, 2) != "\r\n")) ++number;
  }
  return number;
}

}  // namespace

std::string_view utf8_text(std::string_view bytes) {
  // Without its byte-order mark, UTF-16 passes for UTF-8 with zero bytes in it.
  const std::size_t valid = std::min(Utf8Checker().valid_length(bytes), bytes.find('\0'));
  if (valid < bytes.size()) {
    fail(ErrorKind::invalid_input,
         "line {} is not UTF-8 (perhaps UTF-16 or a Windows code page); save the file as UTF-8",
         last_line_number(bytes.substr(0, valid)));
  }
  return without_byte_order_mark(bytes);
}

std::vector<std::string> trimmed_lines(std::string_view bytes) {
  std::vector<std::string> lines;
  for (std::string_view text = utf8_text(bytes); !text.empty();) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    lines.emplace_back(trimmed(line));
    text.remove_prefix(line.size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

std::string as_utf8(std::string_view bytes) {
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  if (std::ranges::all_of(bytes, is_ascii)) return std::string(bytes);
  const Utf8Checker checker;
  std::string text;
  while (true) {
    const std::size_t valid = checker.valid_length(bytes);
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    text += replacement_character;
    bytes.remove_prefix(valid + 1);
  }
}

}  // namespace keener
