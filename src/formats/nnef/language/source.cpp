#include "formats/nnef/language/source.h"

#include <algorithm>

#include "base/words.h"

namespace keener::nnef {
namespace {

bool starts_a_character(char byte) { return (byte & 0xC0) != 0x80; }

/// `position`, or the nearest before it at which a cut leaves characters whole.
std::size_t start_of_character(std::string_view text, std::size_t position) {
  constexpr std::size_t most_continuing_bytes = 3;
  const std::size_t least = position - std::min(position, most_continuing_bytes);
  while (position > least && position < text.size() && !starts_a_character(text[position])) {
    --position;
  }
  return position;
}

/// A line, cut where a place starts.
struct CutLine {
  std::size_t number = 1;
  std::string_view before;
  std::string_view after;
};

CutLine line_of(const Place& place) {
  const std::string_view text = without_byte_order_mark(place.source->text);
  const auto offset = static_cast<std::size_t>(place.text.data() - text.data());
  CutLine line;
  std::size_t start = 0;
  for (std::size_t i = 0; i < offset; ++i) {
    if (text[i] != '\n' && text[i] != '\r') continue;
    start = i + 1;
    if (text.substr(i, 2) != "\r\n") ++line.number;
  }
  line.before = text.substr(start, offset - start);
  line.after = text.substr(offset, text.find_first_of("\r\n", offset) - offset);
  return line;
}

/// Each control character becomes spaces, so that the caret lines up on any terminal.
std::string shown(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    const bool is_control = static_cast<unsigned char>(byte) < ' ' || byte == '\x7f';
    result.append(byte == '\t' ? 4 : 1, is_control ? ' ' : byte);
  }
  return result;
}

}  // namespace

std::string Place::position() const {
  const CutLine line = line_of(*this);
  return fmt::format("{}:{}:{}", source->name, line.number,
                     std::ranges::count_if(line.before, starts_a_character) + 1);
}

std::string Place::annotated(std::string_view message) const {
  // A constant's line can be megabytes long.
  constexpr std::size_t reach = 100;
  const CutLine line = line_of(*this);
  const std::size_t skipped =
      start_of_character(line.before, line.before.size() - std::min(line.before.size(), reach));
  const std::string before = (skipped > 0 ? "..." : "") + shown(line.before.substr(skipped));
  const std::string_view after = line.after.substr(0, start_of_character(line.after, reach));
  const auto marked = std::ranges::count_if(after.substr(0, text.size()), starts_a_character);
  return fmt::format("{}: {}\n{:>5} | {}{}{}\n{:>5} | {}^{}", position(), message, line.number,
                     before, shown(after), after.size() < line.after.size() ? "..." : "", "",
                     std::string(std::ranges::count_if(before, starts_a_character), ' '),
                     std::string(marked > 0 ? marked - 1 : 0, '~'));
}

}  // namespace keener::nnef
