#include "devices/opencl/roofs.h"

#include <algorithm>

#include "devices/opencl/context.h"
#include "devices/opencl/source.h"

namespace keener::opencl {

Peaks measure_peaks(std::size_t index, std::span<const int64_t> sizes) {
  const std::shared_ptr<Context> context = Context::shared(index);
  const Owned<cl_command_queue> queue = context->open_timed_queue();
  const auto least_seconds = [&](const char* name, std::span<const Argument> arguments,
                                 std::size_t items) {
    constexpr int tries = 5;
    const auto kernel = context->kernel({std::string(embedded_file("roofs")) + "//" + name, name});
    const std::size_t group = std::min<std::size_t>(context->hardware().largest_group, 256);
    cl_ulong least = UINT64_MAX;
    for (int run = 0; run < tries; ++run) {
      cl_event handle = nullptr;
      check(kernel->enqueue(queue.get(), arguments, {{&items, 1}, {&group, 1}}, &handle),
            "start a kernel");
      const Owned<cl_event> event(handle);
      check(library().clFinish(queue.get()), "finish the run");
      least = std::min(least, nanoseconds_of(handle));
    }
    return 1e-9 * static_cast<double>(std::max<cl_ulong>(least, 1));
  };

  const std::vector<char> zeros(std::ranges::max(sizes));
  const Buffer data = context->allocate(zeros.size(), zeros.data());
  constexpr cl_int rounds = 1024;
  constexpr double operations_per_round = 2 * 4 * 16;
  const std::size_t items = 4096 * context->hardware().compute_units;
  Peaks peaks{static_cast<double>(items) * rounds * operations_per_round /
              least_seconds("arithmetic", std::array<Argument, 2>{data.get(), rounds}, items)};
  for (const int64_t size : sizes) {
    peaks.bytes.push_back(static_cast<double>(size) /
                          least_seconds("traffic", std::array<Argument, 1>{data.get()},
                                        size / (2 * sizeof(cl_float4))));
  }
  return peaks;
}

}  // namespace keener::opencl
