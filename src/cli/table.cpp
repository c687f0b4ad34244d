#include "cli/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace keener::cli {
namespace {

std::string escaped(std::string_view text, std::string_view spared) {
  std::string result;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::iscntrl(byte) != 0 && spared.find(character) == std::string_view::npos) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += character;
    }
  }
  return result;
}

/// Counts the bytes that start a UTF-8 character.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, ""); }

std::string printable_lines(std::string_view text) { return escaped(text, "\n"); }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string memory_text(std::size_t bytes) {
  constexpr double step = 1024;
  const double kibibytes = static_cast<double>(bytes) / step;
  if (kibibytes < step) return fmt::format("{:.1f} KiB", kibibytes);
  return fmt::format("{:.1f} MiB", kibibytes / step);
}

void Table::add(std::vector<std::string> cells) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  alignments_.resize(std::max(alignments_.size(), cells.size()), Align::left);
  for (std::size_t column = 0; column < cells.size(); ++column) {
    cells[column] = printable(cells[column]);
    widths_[column] = std::max(widths_[column], width_of(cells[column]));
  }
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths_[column] == 0) continue;
      const std::string padding(widths_[column] - width_of(row[column]), ' ');
      line += "  ";
      line += alignments_[column] == Align::left ? row[column] + padding : padding + row[column];
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace keener::cli
