#include "cli/profile/reports.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/table.h"

namespace keener::cli {
namespace {

using profile::Row;
using profile::Summary;
using Number = Sheet::Number;

Number count_cell(std::optional<int64_t> count) {
  return {count ? std::optional(static_cast<double>(*count)) : std::nullopt};
}

Number percent_cell(std::optional<double> share) {
  return {share ? std::optional(100 * *share) : std::nullopt, 1};
}

Number unless_zero(double value, int decimals = 0) {
  return {value > 0 ? std::optional(value) : std::nullopt, decimals};
}

std::string device_cell(const Row& row) {
  return row.timing == "measured" ? row.device : row.device + ", " + row.timing;
}

std::string nodes_cell(const Row& row) { return fmt::to_string(fmt::join(row.nodes, ", ")); }

Sheet steps_sheet(const Summary& summary) {
  Sheet sheet{"steps",
              {"mean ms", "% of steps", "% of compute roof", "% of memory roof", "operator",
               "detail", "device", "schedule", "nodes"}};
  double total = 0;
  for (const Row& step : summary.steps) total += step.total_ms;
  for (const Row& row : hotspots_of(summary)) {
    if (row.kind != "step") continue;
    sheet.rows.push_back({Number{row.mean_ms, 3},
                          percent_cell(total > 0 ? row.total_ms / total : 0),
                          percent_cell(row.compute_roof_share), percent_cell(row.memory_roof_share),
                          row.name, row.detail, device_cell(row), row.schedule, nodes_cell(row)});
  }
  return sheet;
}

Sheet tasks_sheet(const Summary& summary) {
  Sheet sheet{"tasks and calls",
              {"total ms", "count", "mean ms", "mean queued ms", "mean bytes", "kind", "name"}};
  for (const Row& row : summary.tasks) {
    sheet.rows.push_back({Number{row.total_ms, 3}, count_cell(row.count), Number{row.mean_ms, 3},
                          unless_zero(row.queued_ms / static_cast<double>(row.count), 3),
                          unless_zero(row.bytes), row.kind, row.name});
  }
  return sheet;
}

std::vector<Sheet> detail_sheets(const Summary& summary) {
  Sheet threads{"threads",
                {"pid", "tid", "running ms", "waiting ms", "asleep ms", "migrations", "name"}};
  for (const profile::ThreadTimes& one : summary.threads) {
    threads.rows.push_back({count_cell(one.pid), count_cell(one.tid), Number{one.running_ms, 1},
                            Number{one.waiting_ms, 1}, Number{one.asleep_ms, 1},
                            count_cell(one.migrations), one.name});
  }
  Sheet devices{"devices", {"device", "metric", "mean", "total", "unit"}};
  for (const profile::MetricTotal& metric : summary.metrics) {
    devices.rows.push_back({metric.device, metric.name,
                            metric.is_count ? Number() : Number{metric.value, 1},
                            metric.is_count ? Number{metric.value} : Number(), metric.unit});
  }
  Sheet unavailable{"unavailable", {"what", "why"}};
  for (const auto& [what, reason] : summary.unavailable) unavailable.rows.push_back({what, reason});
  return {steps_sheet(summary), tasks_sheet(summary), threads, devices, unavailable};
}

double overhead_percent(const Summary& summary) {
  return 100 * (summary.overhead.sampling_ms + summary.overhead.tracing_ms) / summary.duration_ms;
}

}  // namespace

std::vector<Row> hotspots_of(const Summary& summary) {
  std::vector<Row> rows = summary.steps;
  // A run or a request would only repeat its steps, and always be at the top.
  std::ranges::copy_if(summary.tasks, std::back_inserter(rows),
                       [](const Row& row) { return row.kind != "run" && row.kind != "request"; });
  std::ranges::stable_sort(rows, std::greater(), &Row::total_ms);
  return rows;
}

Sheet hotspots_sheet(const Summary& summary) {
  Sheet sheet{"hotspots",
              {"name", "kind", "total ms", "count", "mean ms", "min ms", "max ms", "mean bytes",
               "% of compute roof", "% of memory roof", "device", "detail", "schedule", "nodes"}};
  for (const Row& row : hotspots_of(summary)) {
    sheet.rows.push_back({row.name, row.kind, Number{row.total_ms, 3}, count_cell(row.count),
                          Number{row.mean_ms, 3}, Number{row.min_ms, 3}, Number{row.max_ms, 3},
                          unless_zero(row.bytes), percent_cell(row.compute_roof_share),
                          percent_cell(row.memory_roof_share), device_cell(row), row.detail,
                          row.schedule, nodes_cell(row)});
  }
  if (!sheet.rows.empty()) return sheet;
  // Of a program that uses neither OpenCL nor Keener, only the threads are known.
  for (const profile::ThreadTimes& thread : summary.threads) {
    sheet.rows.push_back(
        {fmt::format("{} {}", thread.name, thread.tid), "thread", Number{thread.running_ms, 3}});
    sheet.rows.back().resize(sheet.headings.size(), Number());
  }
  return sheet;
}

std::vector<Sheet> summary_sheets(const Summary& summary) {
  Sheet verdicts{"verdicts", {"verdict", "evidence", "advice", "next"}};
  for (const auto& [name, evidence, advice, next] : summary.verdicts)
    verdicts.rows.push_back({name, evidence, advice, next});
  std::vector<Sheet> sheets = detail_sheets(summary);
  sheets.insert(sheets.begin(),
                {{"overview",
                  {"target", "ending", "duration ms", "threads started", "overhead, % of one CPU",
                   "events dropped"},
                  {{summary.target, summary.ending, Number{summary.duration_ms, 1},
                    count_cell(summary.threads_started), Number{overhead_percent(summary), 2},
                    count_cell(summary.overhead.dropped)}}},
                 verdicts});
  return sheets;
}

std::string summary_report(const Summary& summary, std::size_t most_rows) {
  const profile::Overhead& overhead = summary.overhead;
  std::string text =
      fmt::format("profile of {}: {:.3f} s{}{}, threads started: {}\n", printable(summary.target),
                  summary.duration_ms / 1000, summary.ending.empty() ? "" : ", ",
                  printable(summary.ending), summary.threads_started);
  text += sheets_text(detail_sheets(summary), most_rows);
  text += fmt::format(
      "overhead: {:.2f}% of one CPU: {:.1f} ms for {} samples, and {:.1f} ms in the program for {} "
      "events\n",
      overhead_percent(summary), overhead.sampling_ms, overhead.samples, overhead.tracing_ms,
      overhead.events);
  if (overhead.dropped > 0) {
    text +=
        fmt::format("incomplete: {} events came after the data limit, which --data-limit sets\n",
                    overhead.dropped);
  }
  for (const auto& [name, evidence, advice, next] : summary.verdicts) {
    text += fmt::format("{}: {}\n  {}\n  {}\n",
                        &name == &summary.verdicts.front().name ? "verdict" : "also",
                        printable(name), printable(evidence), printable(advice));
    if (!next.empty()) text += fmt::format("  next: {}\n", printable(next));
  }
  return text;
}

}  // namespace keener::cli
