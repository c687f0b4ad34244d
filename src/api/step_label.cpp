#include "api/step_label.h"

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "api/inspect.h"
#include "runtime/work.h"

namespace keener {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepLabel, model, index, op, detail, nodes, shape, schedule,
                                   device, wanted_device, threads, is_untuned, operations, bytes,
                                   arithmetic, modelled_operations, modelled_bytes)

namespace {

/// Models are exported with names of any length, and a fused step may stand for hundreds.
constexpr std::size_t most_labelled_nodes = 32;
constexpr std::size_t longest_node_name = 256;

class Labeller {
 public:
  Labeller(TraceLog& log, std::string model, int threads, Choices tuned)
      : log_(&log), model_(std::move(model)), threads_(threads), tuned_(std::move(tuned)) {}

  void operator()(Plan& plan, const Device& device) {
    for (PlannedStep& step : plan.steps) {
      StepLabel label = label_of(step, device);
      label.index = &step - plan.steps.data();
      step.is_modelled = label.modelled_operations > 0;
      step.label = add_step_label(*log_, label);
    }
  }

 private:
  [[nodiscard]] StepLabel label_of(const PlannedStep& step, const Device& device) const {
    StepReport report = report_step(step, device);
    report.nodes.resize(std::min(report.nodes.size(), most_labelled_nodes));
    for (std::string& name : report.nodes) name.resize(std::min(name.size(), longest_node_name));
    const Work work = work_of(step.workload, step.schedule);
    const Device::Modelled model =
        step.side == Side::device ? device.modelled() : Device::Modelled();
    return {.model = model_,
            .op = report.op,
            .detail = report.detail,
            .nodes = report.nodes,
            .shape = shape_text(report.output_shape),
            .schedule = report.schedule,
            .device = report.device,
            .wanted_device = device.name(),
            .threads = threads_,
            .is_untuned = step.is_tunable && !tuned_.contains(workload_key(step.workload)),
            .operations = work.operations,
            .bytes = work.bytes,
            .arithmetic = std::string(work.arithmetic),
            .modelled_operations = model.hertz * model.operations_per_cycle,
            .modelled_bytes = model.hertz * model.bytes_per_cycle};
  }

  TraceLog* log_;
  std::string model_;
  int threads_;
  Choices tuned_;
};

}  // namespace

TraceText add_step_label(TraceLog& log, const StepLabel& label) {
  // A decoder's plans differ in only some of their steps, and a graph may be planned for each
  // frame. It is the thread's own, so that a fork finds no lock held.
  thread_local std::unordered_map<std::string, TraceText> known;
  const std::string text =
      nlohmann::json(label).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  const auto found = known.find(text);
  const TraceText added = found != known.end() ? found->second : log.add_text(text);
  if (added != 0) known.emplace(text, added);
  return added;
}

std::optional<StepLabel> decode_step_label(std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<StepLabel>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

std::function<void(Plan&, const Device&)> step_labeller(const std::string& model, int threads,
                                                        const Choices& tuned) {
  TraceLog* const log = TraceLog::of_process();
  if (log == nullptr) return {};
  return Labeller(*log, model, threads, tuned);
}

}  // namespace keener
