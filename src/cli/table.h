// Text for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace keener::cli {

/// Spells control characters out, as in \x1b, so that a name from a file cannot drive the terminal.
std::string printable(std::string_view text);
/// The same, but line breaks stay.
std::string printable_lines(std::string_view text);

/// Such as "1 record" or "3 records".
std::string counted(std::size_t count, std::string_view noun);

/// Such as "44.6 MiB".
std::string memory_text(std::size_t bytes);

/// Indented rows in aligned columns. A column of empty cells takes no room.
class Table {
 public:
  enum class Align { left, right };

  /// Columns beyond those listed are aligned left.
  explicit Table(std::vector<Align> alignments = {}) : alignments_(std::move(alignments)) {}

  void add(std::vector<std::string> cells);
  [[nodiscard]] std::string text() const;

 private:
  std::vector<Align> alignments_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace keener::cli
