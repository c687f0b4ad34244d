// The time for which Intel's NPU has any job, from its driver's file in sysfs.
#include "base/words.h"
#include "bind/processes.h"
#include "profile/sources/source.h"

namespace keener::profile {
namespace {

constexpr const char* npu_metric = "the Intel NPU's busy time";

class NpuSource : public Source {
 public:
  struct Npu {
    std::string id;
    std::filesystem::path folder;
    std::optional<int64_t> busy_microseconds;
  };

  explicit NpuSource(std::vector<Npu> npus) : npus_(std::move(npus)) {}

  /// Reading takes the lock under which jobs are submitted, so its driver asks for no more.
  [[nodiscard]] int64_t period() const override { return 1'000'000'000; }

  void read(int64_t now, Readings& readings) override {
    const Range time{std::exchange(read_at_, now), now};
    for (Npu& npu : npus_) {
      const auto number_in = [&](const char* file) {
        return whole_number(bind::text_if_any(npu.folder / file));
      };
      const std::optional<int64_t> busy = number_in("npu_busy_time_us");
      const std::optional<int64_t> before = std::exchange(npu.busy_microseconds, busy);
      if (!busy)
        readings.lack(npu_metric,
                      fmt::format("{}/npu_busy_time_us cannot be read", npu.folder.string()));
      if (!busy || !before || *busy < *before) continue;
      readings.add(
          {npu.id, "busy", "%", false, Metric::Role::busy}, time,
          100 * 1000 * static_cast<double>(*busy - *before) / static_cast<double>(time.size()));
      if (const std::optional<int64_t> bytes = number_in("npu_memory_utilization")) {
        readings.add({npu.id, "memory in use", "MiB"}, time,
                     static_cast<double>(*bytes) / (1 << 20));
      }
    }
  }

 private:
  std::vector<Npu> npus_;
  int64_t read_at_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_npu(const SourceSetting& setting) {
  std::vector<NpuSource::Npu> npus;
  bool is_any = false;
  for (const std::filesystem::path& entry :
       bind::entries_if_any(setting.root / "sys/class/accel")) {
    std::error_code error;
    if (!std::filesystem::exists(entry / "device/npu_busy_time_us", error)) continue;
    is_any = true;
    const std::string id = "npu:" + entry.filename().string();
    const std::string address = std::filesystem::canonical(entry / "device", error).filename();
    if (setting.targets.includes(id, address)) npus.push_back({id, entry / "device"});
  }
  if (!is_any)
    setting.readings.lack(npu_metric, "no device in /sys/class/accel has npu_busy_time_us");
  return npus.empty() ? nullptr : std::make_unique<NpuSource>(std::move(npus));
}

}  // namespace keener::profile
