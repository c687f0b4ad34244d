#include "cli/profile/sheet.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/table.h"

namespace keener::cli {
namespace {

std::string cell_text(const Sheet::Cell& cell, int more_decimals = 0) {
  const auto* const number = std::get_if<Sheet::Number>(&cell);
  if (number == nullptr) return std::get<std::string>(cell);
  const int decimals = number->decimals > 0 ? number->decimals + more_decimals : 0;
  return number->value ? fmt::format("{:.{}f}", *number->value, decimals) : "";
}

std::string csv_field(const Sheet::Cell& cell) {
  if (std::holds_alternative<Sheet::Number>(cell)) return cell_text(cell, 3);
  // Some spreadsheets skip spaces first, and some split at semicolons even within a field.
  const std::string text = printable(std::get<std::string>(cell));
  const std::size_t first = text.find_first_not_of(' ');
  std::string field = first != std::string::npos && first == text.find_first_of("=+-@") ? "'" : "";
  for (const char letter : text) field += letter == '"' ? "\"\"" : std::string(1, letter);
  return field.find_first_of("\",;") == std::string::npos ? field : '"' + field + '"';
}

/// "% of steps" becomes "percent_of_steps".
std::string key_of(std::string_view heading) {
  std::string key;
  for (const char letter : heading) {
    key += letter == '%' ? "percent" : std::string(1, letter == ' ' ? '_' : letter);
  }
  return key;
}

Json cell_json(const Sheet::Cell& cell) {
  const auto* const number = std::get_if<Sheet::Number>(&cell);
  if (number == nullptr) return std::get<std::string>(cell);
  if (!number->value) return {};
  return number->decimals > 0 ? Json(*number->value) : Json(std::llround(*number->value));
}

std::string sheet_text(const Sheet& sheet, std::size_t most_rows) {
  const auto rows = std::span(sheet.rows).first(std::min(sheet.rows.size(), most_rows));
  std::vector<Table::Align> alignments;
  std::vector<std::string> headings = sheet.headings;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const bool is_text = std::holds_alternative<std::string>(rows[0][column]);
    alignments.push_back(is_text ? Table::Align::left : Table::Align::right);
    if (std::ranges::all_of(rows, [&](auto& row) { return cell_text(row[column]).empty(); }))
      headings[column] = "";
  }
  Table table(alignments);
  table.add(headings);
  for (const std::vector<Sheet::Cell>& row : rows) {
    std::vector<std::string> cells;
    cells.reserve(row.size());
    for (const Sheet::Cell& cell : row) cells.push_back(cell_text(cell));
    table.add(std::move(cells));
  }
  const std::size_t rest = sheet.rows.size() - rows.size();
  return fmt::format("{}:\n{}{}", sheet.title, table.text(),
                     rest > 0 ? fmt::format("  and {} more\n", rest) : "");
}

}  // namespace

std::string sheets_text(std::span<const Sheet> sheets, std::size_t most_rows) {
  std::string text;
  for (const Sheet& sheet : sheets) text += sheet.rows.empty() ? "" : sheet_text(sheet, most_rows);
  return text;
}

std::string sheets_csv(std::span<const Sheet> sheets) {
  std::string text;
  const auto add_line = [&](const auto& cells) {
    for (const auto& cell : cells) text += csv_field(cell) + ',';
    text.back() = '\n';
  };
  for (const Sheet& sheet : sheets) {
    if (sheet.rows.empty() && sheets.size() > 1) continue;
    if (!text.empty()) text += '\n';
    add_line(sheet.headings);
    std::ranges::for_each(sheet.rows, add_line);
  }
  return text;
}

Json::Object sheets_json(std::span<const Sheet> sheets) {
  Json::Object document;
  for (const auto& [title, headings, rows] : sheets) {
    Json::Array objects;
    for (const std::vector<Sheet::Cell>& row : rows) {
      Json::Object object;
      for (std::size_t column = 0; column < row.size(); ++column) {
        object.push_back({key_of(headings[column]), cell_json(row[column])});
      }
      objects.emplace_back(std::move(object));
    }
    document.push_back({title, objects});
  }
  return document;
}

}  // namespace keener::cli
