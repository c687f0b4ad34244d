// A table that can be text, CSV or JSON.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cli/json.h"

namespace keener::cli {

struct Sheet {
  struct Number {
    std::optional<double> value;
    int decimals = 0;
  };
  using Cell = std::variant<std::string, Number>;

  std::string title;
  std::vector<std::string> headings;
  std::vector<std::vector<Cell>> rows;
};

/// Sheets without rows, and columns without values, are left out. So are rows after `most_rows`.
std::string sheets_text(std::span<const Sheet> sheets, std::size_t most_rows);
/// By RFC 4180, with a blank line between two sheets. A text that a spreadsheet would take for a
/// formula gets an apostrophe in front.
std::string sheets_csv(std::span<const Sheet> sheets);
/// Each title has a list of objects, whose keys are the headings with underscores.
Json::Object sheets_json(std::span<const Sheet> sheets);

}  // namespace keener::cli
