// The few types and functions of NVIDIA's management library that are used, under Keener's names.
// Its header is not among Debian's free packages.
#pragma once

#include <array>

namespace keener::profile::nvml {

/// 0 is success.
using Status = int;
using Device = struct DeviceHandle*;
using Sample = struct SampleHandle*;

inline constexpr unsigned structure_version = 1;

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct PciInfo {
  std::array<char, 16> short_text;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_id;
  unsigned subsystem_id;
  std::array<char, 32> text;
};

struct GpmSupport {
  unsigned version = structure_version;
  unsigned is_supported = 0;
};

struct GpmMetric {
  unsigned id;
  Status status;
  double value;
  std::array<const char*, 3> texts;
};

struct GpmQuery {
  unsigned version = structure_version;
  unsigned count = 0;
  Sample first = nullptr;
  Sample second = nullptr;
  /// Each release of the header has more, 477 in version 13, and a driver may clear them all.
  std::array<GpmMetric, 2048> metrics{};
};

using Start = Status();
using StatusText = const char*(Status);
using GetCount = Status(unsigned*);
using GetDevice = Status(unsigned, Device*);
using GetName = Status(Device, char*, unsigned);
using GetPciInfo = Status(Device, PciInfo*);
using GetUtilization = Status(Device, Utilization*);
using GetGpmSupport = Status(Device, GpmSupport*);
using NewSample = Status(Sample*);
using FreeSample = Status(Sample);
using TakeSample = Status(Device, Sample);
using GetGpmMetrics = Status(GpmQuery*);

}  // namespace keener::profile::nvml
