// NVIDIA's GPUs: their utilisation, and from Hopper on their performance monitor's metrics (GPM).
#include "bind/topology.h"
#include "profile/sources/nvml_api.h"
#include "profile/sources/source.h"

namespace keener::profile {
namespace {

struct GpmChoice {
  unsigned id;
  const char* name;
  const char* unit;
  Metric::Role role = Metric::Role::none;
};

constexpr std::array gpm_choices{GpmChoice{2, "SMs busy", "%"},
                                 GpmChoice{3, "SM occupancy", "%"},
                                 GpmChoice{5, "tensor cores busy", "%"},
                                 GpmChoice{10, "DRAM bandwidth", "%", Metric::Role::memory_busy},
                                 GpmChoice{20, "PCIe from the GPU", "MiB/s"},
                                 GpmChoice{21, "PCIe to the GPU", "MiB/s"}};

/// The counters behind GPM's samples are renewed no more often.
constexpr int64_t least_between_samples = 100'000'000;

class NvmlSource : public Source {
 public:
  explicit NvmlSource(const SourceSetting& setting) {
    call<nvml::Start>("nvmlInit_v2");
    unsigned count = 0;
    call<nvml::GetCount>("nvmlDeviceGetCount_v2", &count);
    if (count == 0) fail(ErrorKind::device, "the driver has no GPU");
    for (unsigned index = 0; index < count; ++index) {
      or_note_lack(setting.readings, fmt::format("nvml:{}", index),
                   [&] { add_gpu(index, setting); });
    }
  }

  [[nodiscard]] bool has_devices() const { return !gpus_.empty(); }
  /// Utilisation is over the latest sixth of a second, or on some GPUs over the latest second.
  [[nodiscard]] int64_t period() const override { return 167'000'000; }

  void read(int64_t now, Readings& readings) override {
    const Range time{std::exchange(read_at_, now).value_or(now), now};
    for (Gpu& gpu : gpus_) {
      or_note_lack(readings, gpu.name + ": utilisation", [&] {
        nvml::Utilization use{};
        call<nvml::GetUtilization>("nvmlDeviceGetUtilizationRates", gpu.handle, &use);
        readings.add({gpu.name, "busy", "%", false, Metric::Role::busy}, time, use.gpu);
        readings.add({gpu.name, "memory busy", "%", false, Metric::Role::memory_busy}, time,
                     use.memory);
      });
      if (gpu.later) or_note_lack(readings, gpm_of(gpu), [&] { read_gpm(gpu, now, readings); });
    }
  }

 private:
  using Sample = std::shared_ptr<nvml::SampleHandle>;

  struct Gpu {
    nvml::Device handle = nullptr;
    std::string name;
    /// Null without GPM.
    Sample earlier;
    Sample later;
    std::optional<int64_t> sampled_at;
  };

  static std::string gpm_of(const Gpu& gpu) {
    return gpu.name + ": SM occupancy and GPM's other metrics";
  }

  void check(const char* what, nvml::Status status) const {
    if (status == 0) return;
    fail(ErrorKind::device, "{}: {}", what,
         library_.find<nvml::StatusText>("nvmlErrorString")(status));
  }

  template <typename Function>
  void call(const char* name, auto... arguments) const {
    check(name, library_.find<Function>(name)(arguments...));
  }

  void add_gpu(unsigned index, const SourceSetting& setting) {
    Gpu gpu;
    call<nvml::GetDevice>("nvmlDeviceGetHandleByIndex_v2", index, &gpu.handle);
    nvml::PciInfo place{};
    const bool has_place =
        library_.find<nvml::GetPciInfo>("nvmlDeviceGetPciInfo_v3")(gpu.handle, &place) == 0;
    const std::string id = fmt::format("nvml:{}", index);
    if (!setting.targets.includes(
            id, has_place ? bind::pci_address(place.domain, place.bus, place.device, 0) : ""))
      return;
    std::array<char, 96> name{};
    call<nvml::GetName>("nvmlDeviceGetName", gpu.handle, name.data(), unsigned{name.size() - 1});
    gpu.name = fmt::format("{} {}", id, name.data());
    setting.readings.lack(gpu.name + ": stalls", "NVML has no such metric");
    or_note_lack(setting.readings, gpm_of(gpu), [&] {
      nvml::GpmSupport support;
      call<nvml::GetGpmSupport>("nvmlGpmQueryDeviceSupport", gpu.handle, &support);
      if (support.is_supported == 0) fail(ErrorKind::device, "they need Hopper or a later GPU");
      for (Sample* sample : {&gpu.earlier, &gpu.later}) {
        auto* const free = library_.find<nvml::FreeSample>("nvmlGpmSampleFree");
        nvml::Sample made = nullptr;
        call<nvml::NewSample>("nvmlGpmSampleAlloc", &made);
        *sample = Sample(made, free);
      }
    });
    gpus_.push_back(std::move(gpu));
  }

  void read_gpm(Gpu& gpu, int64_t now, Readings& readings) const {
    if (gpu.sampled_at && now - *gpu.sampled_at <= least_between_samples) return;
    const std::optional<int64_t> before = std::exchange(gpu.sampled_at, std::nullopt);
    gpu.earlier.swap(gpu.later);
    call<nvml::TakeSample>("nvmlGpmSampleGet", gpu.handle, gpu.later.get());
    gpu.sampled_at = now;
    if (!before) return;

    const auto query = std::make_unique<nvml::GpmQuery>();
    query->first = gpu.earlier.get();
    query->second = gpu.later.get();
    for (const GpmChoice& choice : gpm_choices) query->metrics.at(query->count++).id = choice.id;
    call<nvml::GetGpmMetrics>("nvmlGpmMetricsGet", query.get());
    for (std::size_t i = 0; i < gpm_choices.size(); ++i) {
      const GpmChoice& choice = gpm_choices[i];
      or_note_lack(readings, fmt::format("{}: {}", gpu.name, choice.name), [&] {
        check("nvmlGpmMetricsGet", query->metrics[i].status);
        readings.add({gpu.name, choice.name, choice.unit, false, choice.role}, {*before, now},
                     query->metrics[i].value);
      });
    }
  }

  VendorLibrary library_{"libnvidia-ml.so.1"};
  std::vector<Gpu> gpus_;
  std::optional<int64_t> read_at_;
};

}  // namespace

std::unique_ptr<Source> open_nvml(const SourceSetting& setting) {
  std::unique_ptr<NvmlSource> source;
  or_note_lack(setting.readings, "NVIDIA GPUs' utilisation and SM occupancy (NVML)",
               [&] { source = std::make_unique<NvmlSource>(setting); });
  return source && source->has_devices() ? std::move(source) : nullptr;
}

}  // namespace keener::profile
