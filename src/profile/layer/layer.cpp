// An OpenCL loader layer that logs a program's calls, and its commands' times on the device.
#include "profile/layer/pending.h"
// After that, which says which version is wanted.
#include <CL/cl_layer.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

namespace keener::layer {
namespace {

// Set once, before any call, and never destroyed: a program may call OpenCL while it exits.
cl_icd_dispatch driver;
cl_icd_dispatch own_table;
TraceLog* trace_log = nullptr;
Pending* pending = nullptr;
std::atomic<std::int64_t> latest_id = 0;

using Dispatch = cl_icd_dispatch;

template <auto function>
const char* name_of = nullptr;

/// Logs a call when it ends.
class Call {
 public:
  explicit Call(TraceText name) : event_{TraceKind::call, name} {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { trace_log->add(event_); }

  /// The call's times are those of the driver's part.
  template <typename Function, typename... Arguments>
  auto pass_on(Function function, Arguments... arguments) {
    event_.start = trace_now();
    const auto result = function(arguments...);
    event_.end = trace_now();
    return result;
  }

  /// For what the layer does afterwards, which is counted as its overhead.
  void then(const auto& work) {
    work();
    event_.values[0] = trace_now() - event_.end;
  }

  std::int64_t new_id() { return event_.values[1] = ++latest_id; }

 private:
  TraceEvent event_;
};

template <auto function>
TraceText text_of() {
  static const TraceText text = pending->text_of(name_of<function>);
  return text;
}

template <auto function, typename... Arguments>
auto plain(Arguments... arguments) {
  return Call(text_of<function>()).pass_on(driver.*function, arguments...);
}

/// After such a call, the program may know that some commands have ended.
template <auto function, typename... Arguments>
auto waiting(Arguments... arguments) {
  Call call(text_of<function>());
  const auto result = call.pass_on(driver.*function, arguments...);
  call.then([] { pending->harvest(); });
  return result;
}

struct Description {
  TraceKind kind = TraceKind::transfer;
  /// The function's, if it is 0.
  TraceText name = 0;
  std::size_t amount = 0;
  bool blocks = false;
};

Description kernel_of(cl_kernel kernel, std::size_t items) {
  std::array<char, 1024> name;
  const cl_int status =
      driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  return {TraceKind::kernel, status == CL_SUCCESS ? pending->text_of(name.data()) : 0, items};
}

std::size_t product(const std::size_t* sizes, cl_uint count = 3) {
  std::size_t all = 1;
  for (cl_uint axis = 0; axis < count; ++axis) all *= sizes != nullptr ? sizes[axis] : 0;
  return all;
}

std::size_t image_bytes(cl_mem image, const std::size_t* region) {
  std::size_t each = 0;
  driver.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof(each), &each, nullptr);
  return each * product(region);
}

/// `describe` is given the arguments after the queue, and only once the driver has accepted them.
template <auto function, auto describe, typename... Arguments>
auto enqueuing(cl_command_queue queue, Arguments... given) {
  std::tuple arguments(given...);
  cl_event own = nullptr;
  cl_event*& event = std::get<cl_event*>(arguments);
  if (event == nullptr) event = &own;

  Call call(text_of<function>());
  const auto result = std::apply(
      [&](auto... all) { return call.pass_on(driver.*function, queue, all...); }, arguments);
  // A map gives its pointer, and all others a status.
  if (std::is_pointer_v<decltype(result)> != static_cast<bool>(result)) return result;
  call.then([&] {
    if (event != &own) driver.clRetainEvent(*event);
    const auto [kind, name, amount, blocks] = describe(arguments);
    pending->add(queue, {*event, kind, name != 0 ? name : text_of<function>(), call.new_id(),
                         static_cast<std::int64_t>(amount)});
    if (blocks) pending->harvest();
  });
  return result;
}

// Descriptions, from the places of the arguments that matter. A negative one is absent.

template <int blocking>
bool blocks(const auto& arguments) {
  if constexpr (blocking >= 0) return std::get<blocking>(arguments) != CL_FALSE;
  return false;
}

template <int size, int blocking = -1>
constexpr auto bytes_at = [](const auto& arguments) {
  return Description{.amount = std::get<size>(arguments), .blocks = blocks<blocking>(arguments)};
};

template <int region, int blocking = -1>
constexpr auto region_at = [](const auto& arguments) {
  return Description{.amount = product(std::get<region>(arguments)),
                     .blocks = blocks<blocking>(arguments)};
};

template <int image, int region, int blocking = -1>
constexpr auto pixels_at = [](const auto& arguments) {
  return Description{.amount = image_bytes(std::get<image>(arguments), std::get<region>(arguments)),
                     .blocks = blocks<blocking>(arguments)};
};

constexpr auto unsized = [](const auto& /*arguments*/) { return Description(); };
constexpr auto one_item = [](const auto& arguments) {
  return kernel_of(std::get<0>(arguments), 1);
};
constexpr auto many_items = [](const auto& arguments) {
  return kernel_of(std::get<0>(arguments), product(std::get<3>(arguments), std::get<1>(arguments)));
};

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties properties, cl_int* status) {
  auto* const queue = plain<&Dispatch::clCreateCommandQueue>(
      context, device, properties | CL_QUEUE_PROFILING_ENABLE, status);
  if (queue != nullptr) pending->add_queue(queue, device);
  return queue;
}

cl_command_queue create_queue_with(cl_context context, cl_device_id device,
                                   const cl_queue_properties* given, cl_int* status) {
  std::vector<cl_queue_properties> list{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE};
  for (; given != nullptr && given[0] != 0; given += 2) {
    if (given[0] == CL_QUEUE_PROPERTIES) {
      list[1] |= given[1];
    } else {
      list.insert(list.end(), given, given + 2);
    }
  }
  list.push_back(0);
  auto* const queue = plain<&Dispatch::clCreateCommandQueueWithProperties>(
      context, device, std::as_const(list).data(), status);
  if (queue != nullptr) pending->add_queue(queue, device);
  return queue;
}

/// Arguments, reference counts and most queries are left out: they take less time than logging
/// them.
void fill_table() {
#define KEENER_WRAP(name, ...)      \
  name_of<&Dispatch::name> = #name; \
  if (driver.name != nullptr) own_table.name = __VA_ARGS__
#define KEENER_PLAIN(name) \
  KEENER_WRAP(name, [](auto... all) { return plain<&Dispatch::name>(all...); })
#define KEENER_WAITING(name) \
  KEENER_WRAP(name, [](auto... all) { return waiting<&Dispatch::name>(all...); })
#define KEENER_ENQUEUING(name, ...) \
  KEENER_WRAP(name, [](auto... all) { return enqueuing<&Dispatch::name, __VA_ARGS__>(all...); })
  KEENER_WRAP(clCreateCommandQueue, create_queue);
  KEENER_WRAP(clCreateCommandQueueWithProperties, create_queue_with);
  KEENER_PLAIN(clGetDeviceIDs);
  KEENER_PLAIN(clCreateContext);
  KEENER_PLAIN(clCreateContextFromType);
  KEENER_PLAIN(clCreateBuffer);
  KEENER_PLAIN(clCreateBufferWithProperties);
  KEENER_PLAIN(clCreateSubBuffer);
  KEENER_PLAIN(clCreateImage);
  KEENER_PLAIN(clCreateImage2D);
  KEENER_PLAIN(clCreateImage3D);
  KEENER_PLAIN(clCreateImageWithProperties);
  KEENER_PLAIN(clReleaseMemObject);
  KEENER_PLAIN(clSVMAlloc);
  KEENER_PLAIN(clCreateProgramWithSource);
  KEENER_PLAIN(clCreateProgramWithBinary);
  KEENER_PLAIN(clCreateProgramWithIL);
  KEENER_PLAIN(clBuildProgram);
  KEENER_PLAIN(clCompileProgram);
  KEENER_PLAIN(clLinkProgram);
  KEENER_PLAIN(clGetProgramInfo);
  KEENER_PLAIN(clCreateKernel);
  KEENER_PLAIN(clCreateKernelsInProgram);
  KEENER_PLAIN(clFlush);
  KEENER_PLAIN(clEnqueueMarkerWithWaitList);
  KEENER_PLAIN(clEnqueueBarrierWithWaitList);
  KEENER_WAITING(clFinish);
  KEENER_WAITING(clWaitForEvents);
  KEENER_WAITING(clGetEventInfo);
  KEENER_WAITING(clReleaseCommandQueue);
  KEENER_WAITING(clReleaseContext);
  KEENER_ENQUEUING(clEnqueueNDRangeKernel, many_items);
  KEENER_ENQUEUING(clEnqueueTask, one_item);
  KEENER_ENQUEUING(clEnqueueReadBuffer, bytes_at<3, 1>);
  KEENER_ENQUEUING(clEnqueueWriteBuffer, bytes_at<3, 1>);
  KEENER_ENQUEUING(clEnqueueCopyBuffer, bytes_at<4>);
  KEENER_ENQUEUING(clEnqueueFillBuffer, bytes_at<4>);
  KEENER_ENQUEUING(clEnqueueMapBuffer, bytes_at<4, 1>);
  KEENER_ENQUEUING(clEnqueueReadBufferRect, region_at<4, 1>);
  KEENER_ENQUEUING(clEnqueueWriteBufferRect, region_at<4, 1>);
  KEENER_ENQUEUING(clEnqueueCopyBufferRect, region_at<4>);
  KEENER_ENQUEUING(clEnqueueReadImage, pixels_at<0, 3, 1>);
  KEENER_ENQUEUING(clEnqueueWriteImage, pixels_at<0, 3, 1>);
  KEENER_ENQUEUING(clEnqueueCopyImage, pixels_at<0, 4>);
  KEENER_ENQUEUING(clEnqueueFillImage, pixels_at<0, 3>);
  KEENER_ENQUEUING(clEnqueueMapImage, pixels_at<0, 4, 1>);
  KEENER_ENQUEUING(clEnqueueCopyImageToBuffer, pixels_at<0, 3>);
  KEENER_ENQUEUING(clEnqueueCopyBufferToImage, pixels_at<1, 4>);
  KEENER_ENQUEUING(clEnqueueUnmapMemObject, unsized);
  KEENER_ENQUEUING(clEnqueueMigrateMemObjects, unsized);
  KEENER_ENQUEUING(clEnqueueSVMMemcpy, bytes_at<3, 0>);
  KEENER_ENQUEUING(clEnqueueSVMMemFill, bytes_at<3>);
  KEENER_ENQUEUING(clEnqueueSVMMap, bytes_at<3, 0>);
  KEENER_ENQUEUING(clEnqueueSVMUnmap, unsized);
  KEENER_ENQUEUING(clEnqueueSVMMigrateMem, unsized);
}

}  // namespace
}  // namespace keener::layer

// NOLINTBEGIN(readability-identifier-naming, *-inconsistent-declaration-parameter-name)

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info question, std::size_t room,
                                                     void* answer, std::size_t* size) {
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (question != CL_LAYER_API_VERSION || (answer != nullptr && room < sizeof(version))) {
    return CL_INVALID_VALUE;
  }
  if (answer != nullptr) std::memcpy(answer, &version, sizeof(version));
  if (size != nullptr) *size = sizeof(version);
  return CL_SUCCESS;
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint given_entries,
                                                  const cl_icd_dispatch* given, cl_uint* entries,
                                                  const cl_icd_dispatch** table) {
  using namespace keener::layer;
  // A process can have two loaders, and there is only one `driver`.
  if (trace_log != nullptr) return CL_INVALID_OPERATION;
  trace_log = keener::TraceLog::of_process(keener::TraceLog::opencl);
  if (trace_log == nullptr) return CL_INVALID_OPERATION;
  *entries = std::min<cl_uint>(given_entries, sizeof(driver) / sizeof(void*));
  std::memcpy(&driver, given, *entries * sizeof(void*));
  pending = new Pending(driver, *trace_log);
  fill_table();
  *table = &own_table;
  return CL_SUCCESS;
}

// NOLINTEND(readability-identifier-naming, *-inconsistent-declaration-parameter-name)
