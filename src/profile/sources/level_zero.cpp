// Intel's GPUs and NPUs: hardware counters, through Level Zero's metric streamer.
#include <level_zero/zet_api.h>

#include <algorithm>
#include <cstdlib>

#include "bind/topology.h"
#include "profile/sources/source.h"

namespace keener::profile {
namespace {

/// A GPU's metric, under its names before and after the execution units became vector engines.
struct GpuChoice {
  std::array<std::string_view, 2> names;
  const char* name;
  Metric::Role role = Metric::Role::none;
  bool is_count = false;
};

constexpr std::array gpu_choices{
    GpuChoice{{"EuActive", "XVE_ACTIVE"}, "EU array active", Metric::Role::busy},
    GpuChoice{{"EuStall", "XVE_STALL"}, "EU array stalled", Metric::Role::stalled},
    GpuChoice{{"EuThreadOccupancy", "XVE_THREADS_OCCUPANCY_ALL"}, "thread occupancy"},
    GpuChoice{{"CsThreads"}, "threads started", Metric::Role::none, true}};

/// The NPU's traffic to memory.
constexpr std::string_view npu_group = "NOC";
constexpr int64_t least_npu_period = 1'000'000;
constexpr int64_t least_gpu_period = 100'000;

double number_of(const zet_typed_value_t& typed) {
  switch (typed.type) {
    case ZET_VALUE_TYPE_UINT32: return typed.value.ui32;
    case ZET_VALUE_TYPE_UINT64: return static_cast<double>(typed.value.ui64);
    case ZET_VALUE_TYPE_FLOAT32: return typed.value.fp32;
    case ZET_VALUE_TYPE_FLOAT64: return typed.value.fp64;
    default: return typed.value.b8;
  }
}

/// Calls a function of the loader, by the type that the header gives it. It throws on an error.
#define KEENER_ZE(name, ...) check(#name, library_.find<decltype(name)>(#name)(__VA_ARGS__))

class LevelZeroSource : public Source {
 public:
  explicit LevelZeroSource(const SourceSetting& setting) {
    KEENER_ZE(zeInit, 0);
    const auto drivers =
        all_of<ze_driver_handle_t>([&](auto... list) { KEENER_ZE(zeDriverGet, list...); });
    int index = 0;
    for (ze_driver_handle_t driver : drivers) {
      for (ze_device_handle_t device : all_of<ze_device_handle_t>(
               [&](auto... list) { KEENER_ZE(zeDeviceGet, driver, list...); })) {
        const std::string id = fmt::format("level-zero:{}", index++);
        if (!setting.targets.includes(id, address_of(device))) continue;
        or_note_lack(setting.readings, id + ": its metrics",
                     [&] { add_device(id, driver, device, setting); });
      }
    }
    if (index == 0) fail(ErrorKind::device, "no driver has a device");
  }

  [[nodiscard]] bool has_devices() const { return !streams_.empty(); }
  /// The device samples by itself. This is only how often its reports are fetched.
  [[nodiscard]] int64_t period() const override { return 20'000'000; }

  void read(int64_t now, Readings& readings) override {
    const std::optional<int64_t> before = std::exchange(read_at_, now);
    for (const Stream& stream : streams_) {
      or_note_lack(readings, stream.name + ": some reports", [&] {
        const std::vector<zet_typed_value_t> values = fetch(stream, readings);
        const auto reports = static_cast<int64_t>(values.size() / stream.width);
        // The newest has just ended. Those from before the start are dropped.
        for (int64_t report = 0; before && report < reports; ++report) {
          const int64_t end = now - (reports - 1 - report) * stream.period;
          add_report(stream, {std::max<int64_t>(end - stream.period, 0), end},
                     &values[report * stream.width], readings);
        }
      });
    }
  }

 private:
  struct Stream {
    std::string name;
    zet_metric_group_handle_t group = nullptr;
    /// The values in a report, and those that are wanted by their places.
    std::size_t width = 0;
    std::map<std::size_t, Metric> metrics;
    int64_t period = 0;
    std::shared_ptr<_ze_context_handle_t> context;
    std::shared_ptr<_zet_metric_streamer_handle_t> streamer;
  };

  static ze_result_t check(std::string_view function, ze_result_t result) {
    if (result == ZE_RESULT_SUCCESS || result == ZE_RESULT_WARNING_DROPPED_DATA) return result;
    if (function == "zeInit")
      fail(ErrorKind::device, "its loader has found no driver that it can start");
    const bool may_be_refusal =
        function.starts_with("zet") || result == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
    fail(ErrorKind::device, "{} gave {:#x}{}", function, static_cast<unsigned>(result),
         may_be_refusal
             ? "; without root, metrics need the sysctl dev.i915.perf_stream_paranoid=0 or "
               "dev.xe.observation_paranoid=0, and Intel's metrics libraries"
             : "");
  }

  /// `get` is asked for the count, and then for the items.
  template <typename Item, typename Count = std::uint32_t>
  static std::vector<Item> all_of(const auto& get) {
    Count count = 0;
    get(&count, static_cast<Item*>(nullptr));
    std::vector<Item> items(count);
    if (count > 0) get(&count, items.data());
    items.resize(std::min<std::size_t>(count, items.size()));
    return items;
  }

  [[nodiscard]] std::string address_of(ze_device_handle_t device) const try {
    ze_pci_ext_properties_t place{.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
    KEENER_ZE(zeDevicePciGetPropertiesExt, device, &place);
    return bind::pci_address(place.address.domain, place.address.bus, place.address.device,
                             place.address.function);
  } catch (const Error&) {
    return "";
  }

  /// With no metrics if the group has none that is wanted.
  [[nodiscard]] Stream stream_of(const std::string& name, zet_metric_group_handle_t group) const {
    zet_metric_group_properties_t facts{.stype = ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES};
    KEENER_ZE(zetMetricGroupGetProperties, group, &facts);
    Stream stream{name, group};
    if ((facts.samplingType & ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED) == 0) return stream;
    for (zet_metric_handle_t handle : all_of<zet_metric_handle_t>(
             [&](auto... list) { KEENER_ZE(zetMetricGet, group, list...); })) {
      zet_metric_properties_t metric{.stype = ZET_STRUCTURE_TYPE_METRIC_PROPERTIES};
      KEENER_ZE(zetMetricGetProperties, handle, &metric);
      const std::size_t place = stream.width++;
      if (facts.name == npu_group && metric.metricType != ZET_METRIC_TYPE_TIMESTAMP) {
        stream.metrics[place] = {name, fmt::format("NPU bandwidth: {}", metric.name),
                                 metric.resultUnits};
      }
      for (const GpuChoice& choice : gpu_choices) {
        if (metric.name[0] == 0 || std::ranges::count(choice.names, metric.name) == 0) continue;
        stream.metrics[place] = {name, choice.name, choice.is_count ? "threads" : "%",
                                 choice.is_count, choice.role};
      }
    }
    return stream;
  }

  void add_device(const std::string& id, ze_driver_handle_t driver, ze_device_handle_t device,
                  const SourceSetting& setting) {
    ze_device_properties_t facts{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    KEENER_ZE(zeDeviceGetProperties, device, &facts);
    const bool is_gpu = facts.type == ZE_DEVICE_TYPE_GPU;
    // A device streams one group at a time.
    Stream stream;
    for (zet_metric_group_handle_t group : all_of<zet_metric_group_handle_t>(
             [&](auto... list) { KEENER_ZE(zetMetricGroupGet, device, list...); })) {
      Stream other = stream_of(fmt::format("{} {}", id, facts.name), group);
      if (other.metrics.size() > stream.metrics.size()) stream = std::move(other);
    }
    if (stream.metrics.empty())
      fail(ErrorKind::device, "none of its groups streams EU activity or NOC traffic");
    for (const GpuChoice& choice : gpu_choices) {
      const auto is_it = [&](const auto& entry) { return entry.second.name == choice.name; };
      if (!is_gpu || std::ranges::any_of(stream.metrics, is_it)) continue;
      setting.readings.lack(fmt::format("{}: {}", stream.name, choice.name),
                            fmt::format("its metric group has no {}", choice.names[0]));
    }

    const ze_context_desc_t plain{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t context = nullptr;
    KEENER_ZE(zeContextCreate, driver, &plain, &context);
    stream.context = {context, library_.find<decltype(zeContextDestroy)>("zeContextDestroy")};
    KEENER_ZE(zetContextActivateMetricGroups, context, device, 1, &stream.group);
    constexpr std::uint32_t reports_held = 8192;
    zet_metric_streamer_desc_t terms{
        .stype = ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC,
        .notifyEveryNReports = reports_held,
        .samplingPeriod = static_cast<std::uint32_t>(
            std::max(setting.interval, is_gpu ? least_gpu_period : least_npu_period))};
    zet_metric_streamer_handle_t streamer = nullptr;
    KEENER_ZE(zetMetricStreamerOpen, context, device, stream.group, &terms, nullptr, &streamer);
    stream.streamer = {streamer,
                       library_.find<decltype(zetMetricStreamerClose)>("zetMetricStreamerClose")};
    // The driver has put in the nearest that the hardware has.
    stream.period = std::max<int64_t>(terms.samplingPeriod, 1);
    streams_.push_back(std::move(stream));
  }

  std::vector<zet_typed_value_t> fetch(const Stream& stream, Readings& readings) const {
    const auto raw = all_of<std::uint8_t, std::size_t>([&](auto... list) {
      if (KEENER_ZE(zetMetricStreamerReadData, stream.streamer.get(), UINT32_MAX, list...) !=
          ZE_RESULT_SUCCESS) {
        readings.lack(stream.name + ": some reports", "the driver dropped them; sample less often");
      }
    });
    if (raw.empty()) return {};
    return all_of<zet_typed_value_t>([&](auto... list) {
      KEENER_ZE(zetMetricGroupCalculateMetricValues, stream.group,
                ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES, raw.size(), raw.data(), list...);
    });
  }

  static void add_report(const Stream& stream, Range time, const zet_typed_value_t* values,
                         Readings& readings) {
    std::vector<double> not_idle;
    for (const auto& [place, metric] : stream.metrics) {
      readings.add(metric, time, number_of(values[place]));
      if (metric.role != Metric::Role::none) not_idle.push_back(number_of(values[place]));
    }
    if (not_idle.size() != 2) return;
    readings.add({stream.name, "EU array idle", "%"}, time,
                 std::max(100 - not_idle[0] - not_idle[1], 0.0));
  }

  VendorLibrary library_{"libze_loader.so.1"};
  std::vector<Stream> streams_;
  std::optional<int64_t> read_at_;
};

#undef KEENER_ZE

}  // namespace

std::unique_ptr<Source> open_level_zero(const SourceSetting& setting) {
  setenv("ZET_ENABLE_METRICS", "1", /*replace=*/1);
  std::unique_ptr<LevelZeroSource> source;
  or_note_lack(
      setting.readings,
      "Intel's EU array states, thread occupancy, threads started and NPU bandwidth (Level Zero)",
      [&] { source = std::make_unique<LevelZeroSource>(setting); });
  return source && source->has_devices() ? std::move(source) : nullptr;
}

}  // namespace keener::profile
