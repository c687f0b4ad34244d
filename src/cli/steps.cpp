#include "cli/steps.h"

#include <fmt/core.h>

#include "base/layout.h"
#include "cli/table.h"

namespace keener::cli {

std::string origin_name(Origin origin) {
  return origin == Origin::bank ? "bank" : origin == Origin::model ? "model" : "best_guess";
}

std::string origin_text(Origin origin) {
  return origin == Origin::best_guess ? "best guess" : origin_name(origin);
}

std::string steps_text(std::span<const StepReport> steps, Timed timed) {
  double total = 0;
  for (const StepReport& step : steps) total += step.milliseconds;
  const auto if_timed = [&](const std::string& cell) { return timed == Timed::yes ? cell : ""; };

  Table table({Table::Align::right, Table::Align::right, Table::Align::right});
  table.add({"step", if_timed("ms"), if_timed("share"), "operator", "detail", "output", "device",
             "from", "schedule"});
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const StepReport& step = steps[index];
    const double percent = total > 0 ? 100 * step.milliseconds / total : 0;
    table.add({std::to_string(index), if_timed(fmt::format("{:.3f}", step.milliseconds)),
               if_timed(fmt::format("{:.1f}%", percent)), step.op, step.detail,
               shape_text(step.output_shape),
               step.device + if_timed(step.modelled_hertz > 0 ? ", modelled" : ""),
               origin_text(step.origin), step.schedule});
  }
  if (timed == Timed::yes) table.add({"all", fmt::format("{:.3f}", total)});
  return table.text();
}

Json::Array steps_json(std::span<const StepReport> steps, Timed timed) {
  Json::Array array;
  for (const StepReport& step : steps) {
    Json::Object entry{{"op", step.op},
                       {"detail", step.detail},
                       {"nodes", step.nodes},
                       {"shape", step.output_shape},
                       {"device", step.device},
                       {"schedule", step.schedule},
                       {"schedule_from", origin_name(step.origin)}};
    if (timed == Timed::yes) entry.push_back({"median_ms", step.milliseconds});
    if (timed == Timed::yes && step.modelled_hertz > 0) {
      entry.push_back({"modelled_cycles", step.modelled_cycles()});
    }
    array.emplace_back(std::move(entry));
  }
  return array;
}

}  // namespace keener::cli
