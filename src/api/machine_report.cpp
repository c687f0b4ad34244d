#include "api/machine_report.h"

#include "base/error.h"
#include "devices/cpu/cpu_device.h"
#include "devices/opencl/opencl_device.h"
#include "devices/vta/vta_device.h"

namespace keener {

MachineReport inspect_machine() {
  MachineReport report{.budget = cpu_budget()};
  cpu::Machine machine = cpu::Machine::detect(report.budget.threads);
  DeviceReport processor{"cpu", cpu::processor_name(), machine.kernels->name};
  processor.fingerprints.push_back(cpu::make_device(machine)->target().fingerprint);
  if (machine.has_bfloats()) {
    machine.uses_bfloats = true;
    processor.fingerprints.push_back(cpu::make_device(machine)->target().fingerprint);
  }
  report.devices.push_back(std::move(processor));
  try {
    for (const auto& [name, driver, fingerprints] : opencl::list_devices()) {
      report.devices.push_back(
          {fmt::format("opencl:{}", report.devices.size() - 1), name, driver, fingerprints});
    }
  } catch (const Error& error) {
    report.opencl_trouble = error.what();
  }
  report.vta_fingerprint = vta::own_fingerprint();
  return report;
}

}  // namespace keener
