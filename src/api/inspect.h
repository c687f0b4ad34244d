// What the commands report about a model. Not a public interface.
#pragma once

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "api/schedule_report.h"
#include "formats/model_file.h"
#include "keener/session.h"

namespace keener {

struct StepReport {
  std::string op;
  /// What is fused into it and its window, such as "3x3/2 +bias +residual clamp".
  std::string detail;
  /// The names of the file's nodes that it stands for.
  std::vector<std::string> nodes;
  Shape output_shape;
  std::string device;
  std::string schedule;
  Origin origin = Origin::best_guess;
  /// The median over timed runs, if any were asked for.
  double milliseconds = 0;
  /// Unless it is 0, that time is a model's, which has this clock.
  double modelled_hertz = 0;

  [[nodiscard]] std::int64_t modelled_cycles() const {
    return std::llround(milliseconds / 1000 * modelled_hertz);
  }
};

/// With no origin or time.
StepReport report_step(const PlannedStep& planned, const Device& device);

/// A choice that spans operators, and so decides which steps there are.
struct SubgraphReport {
  std::string op;
  std::string detail;
  std::string schedule;
  Origin origin = Origin::best_guess;
};

struct ModelReport {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::vector<Gap> unsupported;
  std::vector<StepReport> steps;
  std::vector<SubgraphReport> subgraphs;
  /// Why `steps` is empty or stops early; empty if it is the whole plan.
  std::string plan_note;
  std::size_t weight_bytes = 0;
  std::size_t arena_bytes = 0;
  /// Beside that, in the memory of a device that has its own.
  std::size_t device_arena_bytes = 0;
  ScheduleReport schedules;
};

/// Reports gaps instead of throwing them. It plans for `options.shapes`, and takes an open first
/// dimension as 1; any other open dimension leaves it without a plan.
ModelReport inspect_model(const std::filesystem::path& model, const Options& options);

/// The steps that running `feeds` takes, each timed in place over `runs` inferences. Where random
/// numbers decide the steps, they are the first run's, each timed in the runs that repeat it.
std::vector<StepReport> time_steps(const std::filesystem::path& model, const Options& options,
                                   const Feeds& feeds, int runs);

}  // namespace keener
