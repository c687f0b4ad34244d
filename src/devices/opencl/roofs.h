#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace keener::opencl {

/// In a second, by the device's own clock.
struct Peaks {
  double operations = 0;
  /// For each of the sizes that were asked for.
  std::vector<double> bytes;
};

/// For that entry of list_devices(). Each size is the bytes that a copy reads and writes together.
Peaks measure_peaks(std::size_t index, std::span<const std::int64_t> sizes);

}  // namespace keener::opencl
