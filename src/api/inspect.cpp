#include "api/inspect.h"

#include <algorithm>

#include "api/devices.h"
#include "api/inputs.h"
#include "api/loaded_model.h"
#include "base/error.h"
#include "base/in_file.h"

namespace keener {
namespace {

std::string detail_of(const PlannedStep& planned) {
  if (planned.workload.op != copy_op && planned.schedule.algorithm != Algorithm::transfer) {
    return workload_detail(planned.workload);
  }
  return planned.node != nullptr ? "for " + planned.node->op : "to an output";
}

StepReport report_step(const PlannedStep& planned, const Device& device,
                       const StoredSchedules& stored) {
  StepReport report = keener::report_step(planned, device);
  report.origin = origin_of(planned.workload, planned.schedule, stored);
  return report;
}

SubgraphReport report_decision(const Decision& decision, const StoredSchedules& stored) {
  return {.op = decision.workload.op,
          .detail = workload_detail(decision.workload),
          .schedule = schedule_text(decision.schedule),
          .origin = origin_of(decision.workload, decision.schedule, stored)};
}

/// A report reads them itself, so that it tells of the very ones that the plan was made with.
StoredSchedules schedules_for(const ModelFile& file, const Options& options) {
  return read_stored_schedules(open_device(options)->target(), options.bank, file.metadata);
}

void add_plan(ModelReport& report, const LoadedModel& loaded, const StoredSchedules& stored) {
  const std::optional<std::vector<Tensor>> inputs = loaded.likely_inputs();
  if (!inputs) {
    report.plan_note = "the inputs have open dimensions; give them with --shape to see a plan";
    return;
  }
  Model& model = loaded.model();
  const std::shared_ptr<const Plan> plan = model.first_plan(*inputs);
  if (!plan || model.stage_count() > 1) {
    report.plan_note = "further shapes depend on the inputs' values, and are planned during a run";
  }
  if (!plan) return;
  for (const PlannedStep& step : plan->steps)
    report.steps.push_back(report_step(step, model.device(), stored));
  for (const Decision& decision : plan->decisions)
    report.subgraphs.push_back(report_decision(decision, stored));
  report.weight_bytes = model.device().weight_bytes();
  for (const Tensor& constant : plan->constants) report.weight_bytes += constant.byte_size();
  report.device_arena_bytes = plan->device_arena_bytes;
  report.arena_bytes = plan->arena_bytes;
  add_passed_over(report.schedules, *plan, model.device(), loaded.metadata());
}

}  // namespace

StepReport report_step(const PlannedStep& planned, const Device& device) {
  return {.op = planned.workload.op,
          .detail = detail_of(planned),
          .nodes = planned.origins(),
          .output_shape = planned.workload.outputs[0].shape(),
          .device = planned.side == Side::device ? device.name() : "cpu",
          .schedule = schedule_text(planned.schedule),
          .modelled_hertz = planned.side == Side::device ? device.modelled().hertz : 0};
}

ModelReport inspect_model(const std::filesystem::path& model, const Options& options) {
  ModelFile file = read_model(model, {}, Weights::optional);
  return in_file(model, [&]() -> ModelReport {
    const StoredSchedules stored = schedules_for(file, options);
    if (!file.gaps.empty() || file.lacks_weights) {
      const char* note = file.gaps.empty()
                             ? "the graph is valid, but without weights it has no plan"
                             : "a model with unsupported operators has no plan";
      return {.inputs = specs_of(file.graph.inputs),
              .outputs = specs_of(file.graph.outputs),
              .unsupported = std::move(file.gaps),
              .plan_note = note,
              .schedules = report_sources(stored)};
    }
    const LoadedModel loaded(std::move(file), options, choose_from(stored.choices));
    ModelReport report{.inputs = loaded.inputs(),
                       .outputs = loaded.outputs(),
                       .schedules = report_sources(stored)};
    add_plan(report, loaded, stored);
    return report;
  });
}

std::vector<StepReport> time_steps(const std::filesystem::path& model, const Options& options,
                                   const Feeds& feeds, int runs) {
  ModelFile file = read_model(model);
  const StoredSchedules stored = schedules_for(file, options);
  const LoadedModel loaded = in_file(
      model, [&] { return LoadedModel(std::move(file), options, choose_from(stored.choices)); });
  struct Timing {
    const Node* node;
    double in_first_run;
    std::vector<double> in_later_runs;
  };
  const auto milliseconds = [](TraceClock::duration length) {
    return std::chrono::duration<double, std::milli>(length).count();
  };
  std::vector<StepReport> steps;
  std::vector<Timing> timings;
  std::ignore = loaded.run(feeds, [&](const PlannedStep& planned, auto start, auto end) {
    steps.push_back(report_step(planned, loaded.model().device(), stored));
    timings.push_back({planned.node, milliseconds(end - start)});
  });

  for (int run = 0; run < std::max(runs, 1); ++run) {
    std::size_t next = 0;
    std::ignore = loaded.run(feeds, [&](const PlannedStep& planned, auto start, auto end) {
      const std::size_t index = next++;
      if (index >= timings.size() || timings[index].node != planned.node) return;
      timings[index].in_later_runs.push_back(milliseconds(end - start));
    });
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    std::vector<double>& times = timings[i].in_later_runs;
    std::ranges::sort(times);
    steps[i].milliseconds = times.empty() ? timings[i].in_first_run : times[times.size() / 2];
  }
  return steps;
}

}  // namespace keener
