// What a profiler is told of each step of a plan.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/trace_log.h"
#include "runtime/choices.h"
#include "runtime/plan.h"

namespace keener {

struct StepLabel {
  /// Its path; empty for a model from memory.
  std::string model;
  int64_t index = 0;
  std::string op;
  std::string detail;
  std::vector<std::string> nodes;
  std::string shape;
  std::string schedule;
  /// Where it runs, and what the session was opened for.
  std::string device;
  std::string wanted_device;
  int threads = 1;
  /// A tuner could choose its schedule, and none has looked at it.
  bool is_untuned = false;

  double operations = 0;
  double bytes = 0;
  std::string arithmetic;
  /// For a device whose time is modelled: the model's roofs, in a second. Otherwise 0.
  double modelled_operations = 0;
  double modelled_bytes = 0;
};

/// Writes it to the log, unless the process has done so before. 0 once the log is full.
TraceText add_step_label(TraceLog& log, const StepLabel& label);
/// Nothing if it is damaged.
std::optional<StepLabel> decode_step_label(std::string_view text);

/// For Model::label_plans. Empty unless the process is being profiled. `tuned` are the stored
/// schedules.
std::function<void(Plan&, const Device&)> step_labeller(const std::string& model, int threads,
                                                        const Choices& tuned);

}  // namespace keener
