#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "cli/profile/reports.h"

namespace keener::cli {
namespace {

/// Of the first result and of the second.
using Pair = std::array<std::optional<double>, 2>;

std::vector<Sheet::Cell> compared(const Pair& pair, int decimals) {
  const auto [first, second] = pair;
  return {Sheet::Number{first, decimals}, Sheet::Number{second, decimals},
          Sheet::Number{first > 0 && second ? std::optional(*second / *first) : std::nullopt, 2}};
}

/// Each gives a figure, or nothing if the result has none.
using Total = std::function<std::optional<double>(const profile::Summary&)>;

Total threads_total(double profile::ThreadTimes::* part) {
  return [part](const profile::Summary& summary) {
    double sum = 0;
    for (const profile::ThreadTimes& thread : summary.threads) sum += thread.*part;
    return sum;
  };
}

Total offload_total(double profile::Offload::* part) {
  return [part](const profile::Summary& summary) {
    return summary.offload ? std::optional((*summary.offload).*part) : std::nullopt;
  };
}

Total mean_of(std::string_view kind) {
  return [kind](const profile::Summary& summary) {
    const auto longest = std::ranges::find(summary.tasks, kind, &profile::Row::kind);
    return longest != summary.tasks.end() ? std::optional(longest->mean_ms) : std::nullopt;
  };
}

Sheet totals_sheet(const profile::Summary& first, const profile::Summary& second) {
  const std::vector<std::pair<std::string, Total>> totals{
      {"duration", &profile::Summary::duration_ms},
      {"a run of the busiest model", mean_of("run")},
      {"a request to the busiest model", mean_of("request")},
      {"threads running", threads_total(&profile::ThreadTimes::running_ms)},
      {"threads waiting for a CPU", threads_total(&profile::ThreadTimes::waiting_ms)},
      {"kernels", offload_total(&profile::Offload::kernels_ms)},
      {"transfers", offload_total(&profile::Offload::transfers_ms)},
      {"launches", offload_total(&profile::Offload::launches_ms)},
      {"device starved", offload_total(&profile::Offload::starved_ms)}};
  Sheet sheet{"totals", {"first ms", "second ms", "ratio", "what"}};
  for (const auto& [name, total] : totals) {
    const Pair pair{total(first), total(second)};
    if (pair[0] || pair[1]) sheet.rows.emplace_back(compared(pair, 3)).emplace_back(name);
  }
  return sheet;
}

/// By the mean, since two recordings seldom have as many runs. A step goes by its nodes, whatever
/// its schedule or device has become.
Sheet changes_sheet(const profile::Summary& first, const profile::Summary& second) {
  struct Change {
    std::array<double, 2> total_ms{};
    std::array<double, 2> count{};

    [[nodiscard]] std::optional<double> mean(int side) const {
      return count.at(side) > 0 ? std::optional(total_ms.at(side) / count.at(side)) : std::nullopt;
    }
    [[nodiscard]] double weight() const {
      return std::abs(mean(1).value_or(0) - mean(0).value_or(0)) * std::max(count[0], count[1]);
    }
  };
  using Key = std::array<std::string, 3>;
  std::map<Key, Change> changes;
  for (const int side : {0, 1}) {
    for (const profile::Row& row : hotspots_of(side == 0 ? first : second)) {
      const std::string name = row.timing == "modelled" ? row.name + ", modelled" : row.name;
      Change& change =
          changes[{row.kind, name,
                   row.nodes.empty() ? row.detail : fmt::to_string(fmt::join(row.nodes, ", "))}];
      change.total_ms.at(side) += row.total_ms;
      change.count.at(side) += static_cast<double>(row.count);
    }
  }
  std::vector<std::pair<Key, Change>> ordered(changes.begin(), changes.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& entry) { return entry.second.weight(); });
  Sheet sheet{"hotspots",
              {"first mean ms", "second mean ms", "ratio", "first count", "second count", "kind",
               "name", "nodes"}};
  for (const auto& [key, change] : ordered) {
    std::vector<Sheet::Cell>& row =
        sheet.rows.emplace_back(compared({change.mean(0), change.mean(1)}, 3));
    for (const double count : change.count) row.emplace_back(Sheet::Number{count});
    row.insert(row.end(), key.begin(), key.end());
  }
  return sheet;
}

}  // namespace

std::vector<Sheet> comparison_sheets(const profile::Summary& first,
                                     const profile::Summary& second) {
  const Sheet results{"results",
                      {"result", "verdict", "target"},
                      {{"first", first.verdicts.front().name, first.target},
                       {"second", second.verdicts.front().name, second.target}}};
  return {results, totals_sheet(first, second), changes_sheet(first, second)};
}

}  // namespace keener::cli
