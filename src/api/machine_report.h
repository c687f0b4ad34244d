// What the commands report about this machine. Not a public interface.
#pragma once

#include <string>
#include <vector>

#include "base/cpu_budget.h"

namespace keener {

struct DeviceReport {
  /// As --device takes it.
  std::string name;
  /// The hardware's own name.
  std::string description;
  /// For an OpenCL device, its driver.
  std::string instruction_set;
  /// For each precision that it has, f32 first.
  std::vector<std::string> fingerprints;
};

struct MachineReport {
  std::vector<DeviceReport> devices;
  CpuBudget budget;
  /// Why there is no OpenCL device; empty if there is one.
  std::string opencl_trouble;
  /// Of the model in this process, which is no hardware and so not among the devices.
  std::string vta_fingerprint;
};

MachineReport inspect_machine();

}  // namespace keener
