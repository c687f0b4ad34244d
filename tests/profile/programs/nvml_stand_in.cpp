// Stands for libnvidia-ml.so.1, by NVIDIA's reference for it. It has a Hopper, which is busy with
// memory, and an older GPU, which is idle. NVML_STAND_IN=no-driver makes it fail to start.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

enum Result { success = 0, not_started = 1, bad_argument = 2, not_supported = 3, no_driver = 9 };

struct Gpu {
  const char* name;
  unsigned bus;
  unsigned busy;
  bool has_gpm;
};

Gpu gpus[] = {{"Stand-in Hopper", 0x3b, 90, true}, {"Stand-in Pascal", 0xaf, 0, false}};
bool is_started = false;

using Sample = std::chrono::steady_clock::time_point;

struct MetricsGet {
  unsigned version;
  unsigned count;
  Sample* first;
  Sample* second;
  struct {
    unsigned id;
    Result result;
    double value;
    char* texts[3];
  } metrics[477];
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Result nvmlInit_v2() {
  is_started = std::getenv("NVML_STAND_IN") == nullptr;
  return is_started ? success : no_driver;
}

const char* nvmlErrorString(Result result) {
  return result == no_driver       ? "Driver Not Loaded"
         : result == not_supported ? "Not Supported"
                                   : "Invalid Argument";
}

Result nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 2;
  return is_started ? success : not_started;
}

Result nvmlDeviceGetHandleByIndex_v2(unsigned index, Gpu** gpu) {
  *gpu = &gpus[index];
  return success;
}

Result nvmlDeviceGetName(const Gpu* gpu, char* name, unsigned room) {
  std::snprintf(name, room, "%s", gpu->name);
  return success;
}

/// 16 characters, five numbers of which the second is the bus, and 32 characters.
Result nvmlDeviceGetPciInfo_v3(const Gpu* gpu, unsigned* words) {
  std::memset(words, 0, 68);
  words[5] = gpu->bus;
  return success;
}

Result nvmlDeviceGetUtilizationRates(const Gpu* gpu, unsigned* rates) {
  rates[0] = gpu->busy;
  rates[1] = gpu->busy / 2;
  return success;
}

Result nvmlGpmQueryDeviceSupport(const Gpu* gpu, unsigned* support) {
  support[1] = gpu->has_gpm ? 1 : 0;
  return support[0] == 1 ? success : bad_argument;
}

Result nvmlGpmSampleAlloc(Sample** sample) {
  *sample = new Sample();
  return success;
}

Result nvmlGpmSampleFree(const Sample* sample) {
  delete sample;
  return success;
}

Result nvmlGpmSampleGet(const Gpu* gpu, Sample* sample) {
  *sample = Sample::clock::now();
  return gpu->has_gpm ? success : not_supported;
}

Result nvmlGpmMetricsGet(MetricsGet* query) {
  const bool are_apart = *query->second - *query->first > std::chrono::milliseconds(90);
  if (query->version != 1 || !are_apart || *query->first == Sample()) return bad_argument;
  for (unsigned i = 0; i < query->count; ++i) {
    auto& metric = query->metrics[i];
    metric.result = metric.id == 5 ? not_supported : success;
    metric.value = 70 + metric.id;
  }
  return success;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
