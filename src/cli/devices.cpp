// keener devices: what this machine offers.
#include <fmt/core.h>

#include "api/machine_report.h"
#include "cli/command.h"
#include "cli/table.h"

namespace keener::cli {
namespace {

class Devices : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"devices", "List the devices, and how many threads this process may use",
            "devices --json"};
  }

  [[nodiscard]] Report execute() const override {
    const MachineReport machine = inspect_machine();
    Table table;
    Json::Array devices;
    for (const DeviceReport& device : machine.devices) {
      table.add({device.name, device.description, device.instruction_set});
      devices.emplace_back(Json::Object{{"name", device.name},
                                        {"description", device.description},
                                        {"instruction_set", device.instruction_set},
                                        {"fingerprint", device.fingerprints.front()}});
    }
    const CpuBudget& budget = machine.budget;
    const std::string& trouble = machine.opencl_trouble;
    return {
        fmt::format("devices:\n{}{}vta: a model of the card, on every machine\nthreads: {} ({})\n",
                    table.text(), trouble.empty() ? "" : "opencl: " + printable(trouble) + '\n',
                    budget.threads, budget.reason),
        {{"devices", devices},
         {"opencl_trouble", trouble},
         {"threads", budget.threads},
         {"threads_reason", budget.reason}}};
  }
};

}  // namespace

std::unique_ptr<Command> make_devices() { return std::make_unique<Devices>(); }

}  // namespace keener::cli
