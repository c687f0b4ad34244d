// The OpenCL devices of this machine, and what decides how kernels suit them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "devices/opencl/library.h"

namespace keener::opencl {

using std::int64_t;

struct Hardware {
  cl_device_id id = nullptr;
  std::string name;
  /// The platform, and the driver's version.
  std::string driver;
  bool is_gpu = false;
  int64_t compute_units = 1;
  /// The floats that a work-item must compute as one, to fill the device's arithmetic units.
  int64_t lanes = 1;
  int64_t largest_group = 1;
  int64_t local_bytes = 0;
  /// Local memory is nearer than the caches, and not just a part of global memory. That marks a
  /// device whose work-items run side by side, where a CPU runs one after the other.
  bool has_near_local_memory = false;
  int64_t largest_buffer = 0;
  /// It is not at the far end of a bus.
  bool shares_host_memory = false;

  static Hardware of(cl_device_id id);
};

/// Those that can compile OpenCL C 1.2, with GPUs first. Throws, with the reason, if there is none.
std::vector<Hardware> list_hardware();

}  // namespace keener::opencl
