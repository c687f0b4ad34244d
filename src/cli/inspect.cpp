// keener inspect: what a model takes and gives, what stops it, and how it would run.
#include "api/inspect.h"

#include <fmt/core.h>

#include "cli/command.h"
#include "cli/model_flags.h"
#include "cli/steps.h"
#include "cli/table.h"

namespace keener::cli {
namespace {

std::string open_shape_text(const TensorSpec& port) {
  if (!port.shape) return "any shape";
  if (port.shape->empty()) return "scalar";
  std::string text;
  for (const Dimension& axis : *port.shape) {
    if (!text.empty()) text += " x ";
    text += axis.size ? std::to_string(*axis.size) : axis.name.empty() ? "?" : axis.name;
  }
  return text;
}

Json open_shape_json(const TensorSpec& port) {
  if (!port.shape) return {};
  Json::Array axes;
  for (const Dimension& axis : *port.shape) {
    axes.push_back(axis.size ? Json(*axis.size) : axis.name.empty() ? Json() : Json(axis.name));
  }
  return axes;
}

void add_ports(Report& report, const std::string& key, const std::vector<TensorSpec>& ports) {
  Table table;
  Json::Array array;
  for (const TensorSpec& port : ports) {
    const std::string type =
        fmt::format("{}{}{}", port.is_optional ? "optional " : "",
                    port.is_sequence ? "sequence of " : "", name_of(port.type));
    table.add({port.name, type, open_shape_text(port)});
    array.emplace_back(
        Json::Object{{"name", port.name}, {"type", type}, {"shape", open_shape_json(port)}});
  }
  report.text += key + ":\n" + table.text();
  report.json.push_back({key, array});
}

std::string nodes_text(const std::vector<std::string>& nodes) {
  if (nodes.empty()) return "";
  const std::string first = fmt::format("node '{}'", nodes.front());
  return nodes.size() == 1 ? first : fmt::format("{} and {} more", first, nodes.size() - 1);
}

void add_gaps(Report& report, const std::vector<Gap>& gaps) {
  Table table;
  Json::Array array;
  for (const Gap& gap : gaps) {
    table.add({gap.op, nodes_text(gap.nodes), gap.reason});
    array.emplace_back(Json::Object{{"op", gap.op}, {"reason", gap.reason}, {"nodes", gap.nodes}});
  }
  if (!gaps.empty()) report.text += "unsupported:\n" + table.text();
  report.json.push_back({"unsupported", array});
}

void add_plan(Report& report, const ModelReport& model) {
  if (!model.steps.empty()) {
    report.text += "plan:\n" + steps_text(model.steps, Timed::no);
    const std::size_t on_device = model.device_arena_bytes;
    report.text += fmt::format(
        "memory: {} of weights, {} for each run{}\n", memory_text(model.weight_bytes),
        memory_text(model.arena_bytes),
        on_device > 0 ? " on the host and " + memory_text(on_device) + " on the device" : "");
  }
  if (!model.plan_note.empty()) report.text += "note: " + printable(model.plan_note) + '\n';
  report.json.insert(report.json.end(), {{"steps", steps_json(model.steps, Timed::no)},
                                         {"note", model.plan_note},
                                         {"weight_bytes", model.weight_bytes},
                                         {"arena_bytes", model.arena_bytes},
                                         {"device_arena_bytes", model.device_arena_bytes}});
}

void add_subgraphs(Report& report, const std::vector<SubgraphReport>& subgraphs) {
  Table table;
  table.add({"choice", "from", "schedule", "layers"});
  Json::Array array;
  for (const auto& [op, detail, schedule, origin] : subgraphs) {
    table.add({op, origin_text(origin), schedule, detail});
    array.emplace_back(Json::Object{{"op", op},
                                    {"detail", detail},
                                    {"schedule", schedule},
                                    {"schedule_from", origin_name(origin)}});
  }
  if (!subgraphs.empty()) report.text += "subgraphs:\n" + table.text();
  report.json.push_back({"subgraphs", array});
}

void add_sources(Report& report, const ScheduleReport& schedules) {
  const std::string file = schedules.bank_file;
  const std::string state = !schedules.bank_exists ? " (none yet; `keener tune` makes it)"
                            : schedules.bank_is_read_only
                                ? " (read-only: it is used, but tuning cannot add to it)"
                                : "";
  const std::string& trouble = schedules.bank_trouble;
  report.text += "bank: " + printable(trouble.empty() ? file + state : trouble) + '\n';
  if (!schedules.model_trouble.empty()) {
    report.text += "model: cannot use " + printable(schedules.model_trouble) + '\n';
  }
  report.json.insert(report.json.end(),
                     {{"bank", Json::Object{{"file", file},
                                            {"exists", schedules.bank_exists},
                                            {"read_only", schedules.bank_is_read_only},
                                            {"trouble", trouble}}},
                      {"model_trouble", schedules.model_trouble}});
}

std::string reason_name(PassedOver::Reason reason) {
  using enum PassedOver::Reason;
  switch (reason) {
    case other_device: return "other_device";
    case other_kernel_version: return "other_kernel_version";
    case other_threads: return "other_threads";
    case unreadable: return "unreadable";
    case illegal: break;
  }
  return "illegal";
}

void add_passed_over(Report& report, const std::vector<PassedOver>& groups) {
  if (!groups.empty()) report.text += "passed over:\n";
  Json::Array array;
  for (const PassedOver& group : groups) {
    const std::string source = origin_name(group.source);
    report.text += fmt::format("  {} in the {}: {}\n", counted(group.records, "record"), source,
                               printable(group.cause));
    if (!group.remedy.empty()) report.text += "    " + group.remedy + '\n';
    array.emplace_back(Json::Object{{"source", source},
                                    {"reason", reason_name(group.reason)},
                                    {"records", group.records},
                                    {"fingerprint", group.target.fingerprint},
                                    {"threads", group.target.threads},
                                    {"kernel_version", group.target.kernel_version},
                                    {"cause", group.cause},
                                    {"remedy", group.remedy}});
  }
  report.json.push_back({"passed_over", array});
}

class Inspect : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"inspect", "Show a model's inputs, outputs, unsupported operators and plan",
            "inspect resnet18.onnx --shape input=8x3x224x224"};
  }

  void declare(Flags& flags) override { model_.declare(flags); }

  [[nodiscard]] Report execute() const override {
    mention_precision(model_.options);
    const ModelReport model = inspect_model(model_.path, model_.options);
    Report report;
    add_ports(report, "inputs", model.inputs);
    add_ports(report, "outputs", model.outputs);
    add_gaps(report, model.unsupported);
    add_plan(report, model);
    add_subgraphs(report, model.subgraphs);
    add_sources(report, model.schedules);
    add_passed_over(report, model.schedules.passed_over);
    return report;
  }

 private:
  ModelFlags model_;
};

}  // namespace

std::unique_ptr<Command> make_inspect() { return std::make_unique<Inspect>(); }

}  // namespace keener::cli
