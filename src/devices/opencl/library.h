// OpenCL's functions. They are looked up when first needed, so that Keener starts without them.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace keener::opencl {

#define KEENER_OPENCL_FUNCTIONS(EACH) \
  EACH(clBuildProgram)                \
  EACH(clCreateBuffer)                \
  EACH(clCreateCommandQueue)          \
  EACH(clCreateContext)               \
  EACH(clCreateKernel)                \
  EACH(clCreateProgramWithBinary)     \
  EACH(clCreateProgramWithSource)     \
  EACH(clEnqueueCopyBufferRect)       \
  EACH(clEnqueueFillBuffer)           \
  EACH(clEnqueueMapBuffer)            \
  EACH(clEnqueueNDRangeKernel)        \
  EACH(clEnqueueReadBuffer)           \
  EACH(clEnqueueUnmapMemObject)       \
  EACH(clEnqueueWriteBuffer)          \
  EACH(clFinish)                      \
  EACH(clFlush)                       \
  EACH(clGetCommandQueueInfo)         \
  EACH(clGetContextInfo)              \
  EACH(clGetDeviceIDs)                \
  EACH(clGetDeviceInfo)               \
  EACH(clGetEventProfilingInfo)       \
  EACH(clGetKernelInfo)               \
  EACH(clGetMemObjectInfo)            \
  EACH(clGetPlatformIDs)              \
  EACH(clGetPlatformInfo)             \
  EACH(clGetProgramBuildInfo)         \
  EACH(clGetProgramInfo)              \
  EACH(clReleaseCommandQueue)         \
  EACH(clReleaseContext)              \
  EACH(clReleaseEvent)                \
  EACH(clReleaseKernel)               \
  EACH(clReleaseMemObject)            \
  EACH(clReleaseProgram)              \
  EACH(clRetainCommandQueue)          \
  EACH(clRetainContext)               \
  EACH(clRetainMemObject)             \
  EACH(clSetKernelArg)

struct Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name.
#define KEENER_DECLARE(name) decltype(&::name) name;
  KEENER_OPENCL_FUNCTIONS(KEENER_DECLARE)
#undef KEENER_DECLARE
};

/// Throws if there is no loader, and in the child of a process that has used it.
const Library& library();

/// Throws unless `status` is success. `action` goes after "cannot".
void check(cl_int status, std::string_view action);
[[nodiscard]] bool means_shortage(cl_int status);
/// Such as "CL_OUT_OF_RESOURCES".
std::string status_name(cl_int status);

struct Release {
  void operator()(cl_command_queue queue) const noexcept;
  void operator()(cl_context context) const noexcept;
  void operator()(cl_event event) const noexcept;
  void operator()(cl_kernel kernel) const noexcept;
  void operator()(cl_mem buffer) const noexcept;
  void operator()(cl_program program) const noexcept;
};

void unmap(cl_command_queue queue, cl_mem buffer, void* start) noexcept;

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;
using Buffer = std::shared_ptr<_cl_mem>;

/// Calls one of the clCreate functions, whose last parameter takes the status.
template <typename Function, typename... Arguments>
auto create(std::string_view action, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<decltype(function(arguments..., &status))> made(function(arguments..., &status));
  check(status, action);
  return made;
}

/// Calls one of the clGetInfo functions, for a value of a fixed size or for text.
template <typename Value, typename Function, typename... Arguments>
Value ask(Function function, Arguments... arguments) {
  constexpr std::string_view action = "ask the driver";
  Value value{};
  if constexpr (std::is_same_v<Value, std::string>) {
    std::size_t size = 0;
    check(function(arguments..., 0, nullptr, &size), action);
    value.resize(size);
    check(function(arguments..., size, value.data(), nullptr), action);
    value.erase(value.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles.
    check(function(arguments..., sizeof(value), static_cast<void*>(&value), nullptr), action);
  }
  return value;
}

/// How long a finished command of a timed queue ran, by the device's clock.
cl_ulong nanoseconds_of(cl_event event);

}  // namespace keener::opencl
