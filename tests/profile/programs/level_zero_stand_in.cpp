// Stands for libze_loader.so.1, with the signatures of its own header. It has a GPU and an NPU.
// LEVEL_ZERO_STAND_IN=refused makes it refuse a streamer, as for a user without the right.
#include <level_zero/zet_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming, *-declaration-parameter-name)

struct _zet_metric_handle_t {
  const char* name;
  const char* unit;
  zet_metric_type_t type;
  zet_typed_value_t value;
};

struct _zet_metric_group_handle_t {
  const char* name;
  zet_metric_group_sampling_type_flags_t sampling;
  std::vector<_zet_metric_handle_t> metrics;
};

struct _ze_device_handle_t {
  const char* name;
  ze_device_type_t type;
  std::uint32_t slot;
  std::vector<_zet_metric_group_handle_t> groups;
  zet_metric_group_handle_t active = nullptr;
};

struct _zet_metric_streamer_handle_t {
  std::chrono::nanoseconds period;
  std::chrono::steady_clock::time_point read_up_to = std::chrono::steady_clock::now();
};

struct _ze_driver_handle_t {};
struct _ze_context_handle_t {};

namespace {

constexpr auto by_time = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED;
constexpr auto by_event = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED;
constexpr std::size_t report_bytes = 256;

_zet_metric_handle_t share(const char* name, float percent) {
  return {name, "percent", ZET_METRIC_TYPE_DURATION, {ZET_VALUE_TYPE_FLOAT32, {.fp32 = percent}}};
}

_zet_metric_handle_t whole(const char* name, const char* unit, zet_metric_type_t type,
                           std::uint64_t value) {
  return {name, unit, type, {ZET_VALUE_TYPE_UINT64, {.ui64 = value}}};
}

const std::vector compute_metrics{whole("GpuTime", "ns", ZET_METRIC_TYPE_DURATION, 1),
                                  share("EuActive", 25), share("EuStall", 60),
                                  share("EuThreadOccupancy", 80),
                                  whole("CsThreads", "threads", ZET_METRIC_TYPE_EVENT, 7)};

std::vector<_ze_driver_handle_t> drivers(1);
std::vector<_ze_device_handle_t> devices{
    {"Stand-in Graphics",
     ZE_DEVICE_TYPE_GPU,
     2,
     {{"ComputeBasic", by_event, compute_metrics},
      {"RenderBasic", by_time, {share("EuActive", 1)}},
      {"ComputeBasic", by_time, compute_metrics}}},
    {"Stand-in NPU",
     ZE_DEVICE_TYPE_VPU,
     11,
     {{"NOC",
       by_time,
       {whole("timestamp", "us", ZET_METRIC_TYPE_TIMESTAMP, 1),
        whole("traffic", "MB/s", ZET_METRIC_TYPE_THROUGHPUT, 1234)}}}}};

template <typename Item>
ze_result_t list(std::vector<Item>& items, std::uint32_t* count, Item** handles) {
  if (*count == 0 || *count > items.size()) *count = items.size();
  for (std::uint32_t i = 0; handles != nullptr && i < *count; ++i) handles[i] = &items[i];
  return ZE_RESULT_SUCCESS;
}

template <std::size_t room>
void set_text(char (&target)[room], const char* text) {
  std::snprintf(target, room, "%s", text);
}

}  // namespace

ze_result_t zeInit(ze_init_flags_t /*flags*/) { return ZE_RESULT_SUCCESS; }

ze_result_t zeDriverGet(uint32_t* count, ze_driver_handle_t* handles) {
  return list(drivers, count, handles);
}

ze_result_t zeDeviceGet(ze_driver_handle_t /*driver*/, uint32_t* count,
                        ze_device_handle_t* handles) {
  return list(devices, count, handles);
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t* facts) {
  facts->type = device->type;
  set_text(facts->name, device->name);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDevicePciGetPropertiesExt(ze_device_handle_t device, ze_pci_ext_properties_t* place) {
  place->address = {0, 0, device->slot, 0};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextCreate(ze_driver_handle_t /*driver*/, const ze_context_desc_t* /*terms*/,
                            ze_context_handle_t* context) {
  *context = new _ze_context_handle_t();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextDestroy(ze_context_handle_t context) {
  delete context;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zetMetricGroupGet(zet_device_handle_t device, uint32_t* count,
                              zet_metric_group_handle_t* handles) {
  if (std::getenv("ZET_ENABLE_METRICS") == nullptr) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  return list(device->groups, count, handles);
}

ze_result_t zetMetricGroupGetProperties(zet_metric_group_handle_t group,
                                        zet_metric_group_properties_t* facts) {
  set_text(facts->name, group->name);
  facts->samplingType = group->sampling;
  facts->metricCount = group->metrics.size();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zetMetricGet(zet_metric_group_handle_t group, uint32_t* count,
                         zet_metric_handle_t* handles) {
  return list(group->metrics, count, handles);
}

ze_result_t zetMetricGetProperties(zet_metric_handle_t metric, zet_metric_properties_t* facts) {
  set_text(facts->name, metric->name);
  set_text(facts->resultUnits, metric->unit);
  facts->metricType = metric->type;
  facts->resultType = metric->value.type;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zetContextActivateMetricGroups(zet_context_handle_t /*context*/,
                                           zet_device_handle_t device, uint32_t count,
                                           zet_metric_group_handle_t* groups) {
  device->active = count > 0 ? groups[0] : nullptr;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zetMetricStreamerOpen(zet_context_handle_t /*context*/, zet_device_handle_t device,
                                  zet_metric_group_handle_t group,
                                  zet_metric_streamer_desc_t* terms, ze_event_handle_t /*event*/,
                                  zet_metric_streamer_handle_t* streamer) {
  if (std::getenv("LEVEL_ZERO_STAND_IN") != nullptr) return ZE_RESULT_ERROR_UNKNOWN;
  const bool is_too_fast = device->type == ZE_DEVICE_TYPE_VPU && terms->samplingPeriod < 1'000'000;
  if (group != device->active || group->sampling != by_time || is_too_fast)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  *streamer = new _zet_metric_streamer_handle_t{std::chrono::nanoseconds(terms->samplingPeriod)};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zetMetricStreamerClose(zet_metric_streamer_handle_t streamer) {
  delete streamer;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zetMetricStreamerReadData(zet_metric_streamer_handle_t streamer, uint32_t /*most*/,
                                      size_t* size, uint8_t* raw) {
  const std::size_t ready =
      report_bytes * ((std::chrono::steady_clock::now() - streamer->read_up_to) / streamer->period);
  *size = raw == nullptr ? ready : std::min(*size, ready);
  if (raw == nullptr) return ZE_RESULT_SUCCESS;
  std::memset(raw, 0, *size);
  streamer->read_up_to += streamer->period * (*size / report_bytes);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zetMetricGroupCalculateMetricValues(zet_metric_group_handle_t group,
                                                zet_metric_group_calculation_type_t /*type*/,
                                                size_t size, const uint8_t* /*raw*/,
                                                uint32_t* count, zet_typed_value_t* values) {
  const std::size_t width = group->metrics.size();
  *count = size / report_bytes * width;
  for (std::uint32_t i = 0; values != nullptr && i < *count; ++i)
    values[i] = group->metrics[i % width].value;
  return ZE_RESULT_SUCCESS;
}

// NOLINTEND(*-reserved-identifier, *-identifier-naming, *-declaration-parameter-name)
