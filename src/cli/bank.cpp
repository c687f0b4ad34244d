// keener bank list, export, merge and prune.
#include <fmt/core.h>

#include <array>
#include <ctime>

#include "api/machine_report.h"
#include "bank/record_fields.h"
#include "bank/record_json.h"
#include "bank/upkeep.h"
#include "cli/command.h"
#include "cli/model_flags.h"
#include "cli/table.h"

namespace keener::cli {
namespace {

constexpr Table::Align right = Table::Align::right;

std::string count_text(std::size_t records) { return counted(records, "record"); }

std::string date_text(std::time_t time) {
  std::tm parts{};
  std::array<char, sizeof("YYYY-MM-DD")> text{};
  const bool fits = localtime_r(&time, &parts) != nullptr &&
                    std::strftime(text.data(), text.size(), "%F", &parts) != 0;
  return fits ? text.data() : "?";
}

void add_targets(Report& report, std::span<const Record> records) {
  Table table({right, right, right, right, right});
  table.add({"records", "improved", "unfinished", "threads", "kernels", "last tuned", "device"});
  Json::Array array;
  for (const TargetSummary& summary : summarise(records)) {
    const Target& target = summary.target;
    table.add({std::to_string(summary.records), std::to_string(summary.improved),
               std::to_string(summary.unfinished), std::to_string(target.threads),
               std::to_string(target.kernel_version), date_text(summary.last_measured_at),
               target.fingerprint});
    array.emplace_back(Json::Object{{"fingerprint", target.fingerprint},
                                    {"threads", target.threads},
                                    {"kernel_version", target.kernel_version},
                                    {"records", summary.records},
                                    {"improved", summary.improved},
                                    {"unfinished", summary.unfinished},
                                    {"last_measured_at", summary.last_measured_at}});
  }
  if (!records.empty()) report.text += table.text();
  report.json.push_back({"targets", array});
}

/// Workloads and schedules are too long for columns.
std::string records_text(std::span<const Record> records) {
  std::string text;
  const Target* heading = nullptr;
  for (const Record& record : records) {
    if (heading == nullptr || *heading != record.target) {
      heading = &record.target;
      text += fmt::format("{}; threads {}; kernels {}:\n", printable(heading->fingerprint),
                          heading->threads, heading->kernel_version);
    }
    text += fmt::format("  {}\n    {}\n    {:.1f} us, from {:.1f}; {}{}\n",
                        printable(record.workload), printable(record.schedule),
                        record.tuned_microseconds, record.untuned_microseconds,
                        date_text(record.measured_at), record.is_final ? "" : "; unfinished");
  }
  return text;
}

Json::Array records_json(std::span<const Record> records) {
  Json::Array array;
  for (const Record& record : records) {
    Json::Object object;
    for_each_field(record,
                   [&](const char* name, const auto& field) { object.push_back({name, field}); });
    array.emplace_back(std::move(object));
  }
  return array;
}

class BankCommand : public Command {
 public:
  void declare(Flags& flags) override { declare_bank(flags, folder_); }

 protected:
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  [[nodiscard]] Report headed(const std::string& news) const {
    const std::string file = bank_file(folder_);
    return {printable(file + ": " + news) + '\n', {{"bank", file}}};
  }

 private:
  std::filesystem::path folder_;
};

class List : public BankCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"bank list", "Show what the bank holds, for each device and thread count", "bank list",
            "Look after the bank of tuned schedules"};
  }

  void declare(Flags& flags) override {
    BankCommand::declare(flags);
    flags.toggle("--records", "Show every record too", wants_records_);
  }

  [[nodiscard]] Report execute() const override {
    const std::vector<Record> records = all_records(folder());
    Report report = headed(records.empty() ? "no records; `keener tune` adds them"
                                           : count_text(records.size()));
    add_targets(report, records);
    if (wants_records_) {
      report.text += records_text(records);
      report.json.push_back({"records", records_json(records)});
    }
    return report;
  }

 private:
  bool wants_records_ = false;
};

class Export : public BankCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"bank export", "Write the bank's records as JSON", "bank export -o schedules.json"};
  }

  void declare(Flags& flags) override {
    BankCommand::declare(flags);
    flags.text({"-o,--output", "FILE", "Where to write them (default: standard output)"}, output_);
  }

  [[nodiscard]] Report execute() const override {
    if (output_.empty()) {
      const std::vector<Record> records = all_records(folder());
      return {records_to_json(records),
              {{"format", std::string(schedules_format)},
               {"version", schedules_version},
               {"records", records_json(records)}}};
    }
    const std::size_t count = export_bank(folder(), output_);
    Report report = headed(fmt::format("wrote {} to {}", count_text(count), output_));
    report.json.insert(report.json.end(), {{"output", output_}, {"exported", count}});
    return report;
  }

 private:
  std::string output_;
};

class Merge : public BankCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"bank merge", "Add records from other banks, exports and tuned models",
            "bank merge schedules.json resnet18.tuned.onnx /mnt/other/.cache/keener"};
  }

  void declare(Flags& flags) override {
    flags.list({"SOURCE", "", "A bank's folder or file, an export, or a tuned model"}, sources_);
    BankCommand::declare(flags);
  }

  [[nodiscard]] Report execute() const override {
    if (sources_.empty()) throw UsageError("SOURCE is required");
    const std::vector<std::filesystem::path> sources(sources_.begin(), sources_.end());
    const auto [added, replaced, kept] = merge_into_bank(folder(), sources);
    Report report = headed(fmt::format("added {}, replaced {}, and kept {} that it had as good",
                                       count_text(added), replaced, kept));
    report.json.insert(report.json.end(),
                       {{"added", added}, {"replaced", replaced}, {"kept", kept}});
    return report;
  }

 private:
  std::vector<std::string> sources_;
};

class Prune : public BankCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"bank prune", "Drop the records for earlier releases' kernels, and others on request",
            "bank prune --other-devices --older-than 90 --dry-run"};
  }

  void declare(Flags& flags) override {
    BankCommand::declare(flags);
    flags.toggle("--other-devices", "Also drop those for devices that this machine does not have",
                 other_devices_);
    flags.integer({"--older-than", "DAYS", "Also drop those that were measured longer ago"}, 0,
                  days_);
    flags.toggle("--dry-run", "Only say what would go", dry_run_);
  }

  [[nodiscard]] Report execute() const override {
    std::vector<std::string> own;
    if (other_devices_) {
      const MachineReport machine = inspect_machine();
      own.push_back(machine.vta_fingerprint);
      for (const DeviceReport& device : machine.devices) {
        own.insert(own.end(), device.fingerprints.begin(), device.fingerprints.end());
      }
    }
    const std::vector<Record> dropped =
        prune_bank(folder(), {.kept_fingerprints = own,
                              .older_than_days = days_ < 0 ? std::nullopt : std::optional(days_),
                              .dry_run = dry_run_});
    Report report = headed((dry_run_ ? "would drop " : "dropped ") + count_text(dropped.size()));
    report.json.insert(report.json.end(), {{"dropped", dropped.size()}, {"dry_run", dry_run_}});
    add_targets(report, dropped);
    return report;
  }

 private:
  bool other_devices_ = false;
  /// Negative if not given.
  int days_ = -1;
  bool dry_run_ = false;
};

}  // namespace

void add_bank(Commands& commands) {
  commands.push_back(std::make_unique<List>());
  commands.push_back(std::make_unique<Export>());
  commands.push_back(std::make_unique<Merge>());
  commands.push_back(std::make_unique<Prune>());
}

}  // namespace keener::cli
