#include "cli/tune/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "api/devices.h"
#include "api/inputs.h"
#include "base/layout.h"
#include "cli/table.h"

namespace keener::cli {
namespace {

std::string name_of(TunedLayer::Outcome outcome) {
  switch (outcome) {
    case TunedLayer::Outcome::hit: return "hit";
    case TunedLayer::Outcome::added: return "added";
    case TunedLayer::Outcome::unimproved: return "unimproved";
    case TunedLayer::Outcome::updated: return "updated";
    case TunedLayer::Outcome::kept: return "kept";
    case TunedLayer::Outcome::skipped: return "skipped";
  }
  return "";
}

/// A small model's layers take microseconds.
std::string milliseconds_text(double milliseconds, double whole_model_ms) {
  return fmt::format("{:.{}f}", milliseconds, whole_model_ms < 1 ? 4 : 3);
}

std::vector<TunedLayer> largest_first(std::vector<TunedLayer> layers) {
  std::ranges::stable_sort(layers, std::greater(), &TunedLayer::before_ms);
  return layers;
}

std::string layers_text(const TunedShapes& set) {
  if (set.layers.empty()) return "  no layer has schedules to choose from\n";
  Table table(std::vector(4, Table::Align::right));
  table.add({"before ms", "after ms", "gain", "count", "operator", "detail", "output", "result",
             "schedule", "layer"});
  for (const TunedLayer& layer : largest_first(set.layers)) {
    const bool has_gain = !layer.is_default && layer.after_ms > 0;
    table.add({milliseconds_text(layer.before_ms, set.before_ms),
               milliseconds_text(layer.after_ms, set.before_ms),
               has_gain ? fmt::format("{:.2f}x", layer.before_ms / layer.after_ms) : "",
               std::to_string(layer.occurrences), layer.op, layer.detail,
               layer.output_shape.empty() ? "" : shape_text(layer.output_shape),
               name_of(layer.outcome), layer.is_default ? "default" : layer.schedule, layer.name});
  }
  return table.text();
}

Json::Array layers_json(const std::vector<TunedLayer>& layers) {
  Json::Array array;
  for (const TunedLayer& layer : largest_first(layers)) {
    array.emplace_back(Json::Object{{"name", layer.name},
                                    {"op", layer.op},
                                    {"detail", layer.detail},
                                    {"shape", layer.output_shape},
                                    {"count", layer.occurrences},
                                    {"subgraph", layer.is_subgraph},
                                    {"result", name_of(layer.outcome)},
                                    {"schedule", layer.schedule},
                                    {"default", layer.is_default},
                                    {"before_ms", layer.before_ms},
                                    {"after_ms", layer.after_ms}});
  }
  return array;
}

/// `noise` is a share of `before_ms`.
std::string improvement_text(double before_ms, double after_ms, double noise) {
  const std::string times =
      fmt::format("{} ms before, {} ms after", milliseconds_text(before_ms, before_ms),
                  milliseconds_text(after_ms, before_ms));
  if (before_ms == after_ms || after_ms <= 0) return times + ": no change";
  const bool is_noise = std::abs(before_ms - after_ms) < noise * before_ms;
  return fmt::format("{}: {:.2f}x as fast, {} the noise of {:.1f}%", times, before_ms / after_ms,
                     is_noise ? "which is within" : "beyond", 100 * noise);
}

/// The sets' noise, as a share of the sum of their times.
double noise_of(const TuneReport& tuning) {
  double noise_ms = 0;
  for (const TunedShapes& set : tuning.sets) noise_ms += set.noise * set.before_ms;
  return tuning.before_ms > 0 ? noise_ms / tuning.before_ms : 0;
}

std::string sets_text(const TuneReport& tuning) {
  std::string text;
  for (const TunedShapes& set : tuning.sets) {
    text +=
        fmt::format("layers, for {}:\n{}", printable(shapes_text(set.shapes)), layers_text(set));
    if (set.kept_untuned) text += "  the tuned model was no faster, so the defaults are kept\n";
    if (tuning.sets.size() > 1) {
      text += fmt::format("  {}\n", improvement_text(set.before_ms, set.after_ms, set.noise));
    }
  }
  return text;
}

Json::Array sets_json(const TuneReport& tuning) {
  Json::Array sets;
  for (const TunedShapes& set : tuning.sets) {
    Json::Object shapes;
    for (const auto& [name, shape] : set.shapes) shapes.push_back({name, shape});
    sets.emplace_back(Json::Object{{"shapes", shapes},
                                   {"before_ms", set.before_ms},
                                   {"after_ms", set.after_ms},
                                   {"noise", set.noise},
                                   {"kept_untuned", set.kept_untuned},
                                   {"layers", layers_json(set.layers)}});
  }
  return sets;
}

Json::Object totals_json(const TuneReport& tuning) {
  return {{"before_ms", tuning.before_ms},
          {"after_ms", tuning.after_ms},
          {"seconds", tuning.seconds},
          {"bank_hits", tuning.bank_hits}};
}

Json path_or_null(const std::filesystem::path& path) {
  return path.empty() ? Json() : Json(path.string());
}

}  // namespace

Report model_report(const FinishedJob& finished) {
  const TuneReport& tuning = finished.tuning;
  Report report{.text = sets_text(tuning), .json = totals_json(tuning)};
  report.text += fmt::format("tuned for: {}, threads: {}\n", printable(tuning.target.fingerprint),
                             tuning.target.threads);
  report.text += fmt::format("search: {:.1f} s, candidates timed: {}, bank hits: {}\n",
                             tuning.seconds, tuning.candidates_timed, tuning.bank_hits);
  for (const std::filesystem::path& path : {finished.job.output, finished.result_file}) {
    if (!path.empty()) report.text += fmt::format("wrote: {}\n", printable(path.string()));
  }
  report.text += fmt::format("overall{}: {}\n", is_modelled(tuning.target) ? ", modelled" : "",
                             improvement_text(tuning.before_ms, tuning.after_ms, noise_of(tuning)));

  report.json.insert(report.json.end(), {{"noise", noise_of(tuning)},
                                         {"candidates_timed", tuning.candidates_timed},
                                         {"fingerprint", tuning.target.fingerprint},
                                         {"threads", tuning.target.threads},
                                         {"model", finished.job.model.string()},
                                         {"output", path_or_null(finished.job.output)},
                                         {"result_file", path_or_null(finished.result_file)},
                                         {"warnings", tuning.warnings},
                                         {"sets", sets_json(tuning)}});
  if (is_modelled(tuning.target)) report.json.push_back({"timing", std::string("modelled")});
  return report;
}

Report folder_report(std::span<const FinishedJob> finished) {
  std::string text;
  Json::Array models;
  TuneReport sums;
  for (const FinishedJob& one : finished) {
    const Report report = model_report(one);
    text += fmt::format("{}model: {}\n{}", text.empty() ? "" : "\n",
                        printable(one.job.model.string()), report.text);
    models.emplace_back(report.json);
    sums.before_ms += one.tuning.before_ms;
    sums.after_ms += one.tuning.after_ms;
    sums.seconds += one.tuning.seconds;
    sums.bank_hits += one.tuning.bank_hits;
  }
  Report report{.text = text, .json = totals_json(sums)};
  report.json.push_back({"models", models});
  return report;
}

}  // namespace keener::cli
