#include "profile/rows.h"

#include <algorithm>

#include "profile/roofs.h"

namespace keener::profile {
namespace {

/// A Row in the making. Its `bytes` and `operations` are still totals.
struct Tally {
  void add(int64_t length) {
    const double milliseconds = in_milliseconds(length);
    row.min_ms = row.count++ == 0 ? milliseconds : std::min(row.min_ms, milliseconds);
    row.max_ms = std::max(row.max_ms, milliseconds);
    row.total_ms += milliseconds;
  }

  Row finish() && {
    const auto count = static_cast<double>(row.count);
    row.mean_ms = row.total_ms / count;
    row.bytes /= count;
    row.operations /= count;
    if (ideal && row.total_ms > 0 && row.timing != "enqueued") {
      row.compute_roof_share = 1e-6 * ideal->computing / row.total_ms;
      row.memory_roof_share = 1e-6 * ideal->moving / row.total_ms;
    }
    return std::move(row);
  }

  Row row;
  std::optional<Ideal> ideal;
};

Row row_of(const StepLabel& step) {
  return {.kind = std::string(name_of(Kind::step)),
          .name = step.op,
          .device = step.device,
          .model = step.model,
          .nodes = step.nodes,
          .detail = step.detail.empty() ? step.shape : step.detail + " -> " + step.shape,
          .schedule = step.schedule,
          .is_untuned = step.is_untuned,
          .fell_back = step.device != step.wanted_device,
          .timing = step.modelled_operations > 0 ? "modelled"
                    : step.device == "cpu"       ? "measured"
                                                 : "enqueued"};
}

void add_step(const StepLabel& step, const Span& span, std::span<const Roof> roofs, Tally& tally) {
  if (tally.row.count == 0) tally.row = row_of(step);
  if (span.other_time >= 0 && tally.row.timing == "enqueued") tally.row.timing = "measured";
  tally.add(span.other_time >= 0 ? span.other_time : span.time.size());
  tally.row.bytes += step.bytes;
  tally.row.operations += step.operations;
  // A transfer goes over a bus, which has neither roof.
  const std::optional<Ideal> ideal =
      step.schedule == "transfer" ? std::nullopt : ideal_of(step, roofs);
  if (!ideal) return;
  const Ideal before = tally.ideal.value_or(Ideal());
  tally.ideal = {before.computing + ideal->computing, before.moving + ideal->moving};
}

}  // namespace

void add_rows(const Recording& recording, Summary& summary) {
  // A step is the same in plans for other sizes.
  std::map<std::tuple<std::string, std::string, int64_t, std::string, std::vector<std::string>>,
           Tally>
      steps;
  std::map<std::tuple<Kind, std::string, std::string>, Tally> tasks;
  for (const auto& [track, spans] : recording.tracks) {
    if (track.kind == Kind::running) continue;
    std::map<int, Tally*> tallies;
    for (const int index : spans) {
      const Span& span = recording.spans[index];
      const auto& [kind, name, step] = recording.subjects[span.subject];
      Tally*& tally = tallies[span.subject];
      if (tally == nullptr) {
        tally = step
                    ? &steps[{step->model, step->wanted_device, step->index, step->op, step->nodes}]
                    : &tasks[{kind, name, track.device}];
      }
      if (step) {
        add_step(*step, span, summary.roofs, *tally);
        continue;
      }
      if (tally->row.count == 0) tally->row = {std::string(name_of(kind)), name, track.device};
      tally->add(span.time.size());
      tally->row.queued_ms += in_milliseconds(span.other_time);
      if (kind == Kind::transfer) tally->row.bytes += static_cast<double>(span.amount);
    }
  }
  for (auto& [key, tally] : steps) summary.steps.push_back(std::move(tally).finish());
  for (auto& [key, tally] : tasks) summary.tasks.push_back(std::move(tally).finish());
  std::ranges::stable_sort(summary.tasks, std::greater(), &Row::total_ms);
}

}  // namespace keener::profile
