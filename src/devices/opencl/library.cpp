#include "devices/opencl/library.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>

#include "base/error.h"

namespace keener::opencl {
namespace {

/// A driver's threads and its connection to the device stay with the parent.
std::atomic<bool> is_forked_child = false;

Library load_library() {
  void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  const std::string trouble = loader == nullptr ? dlerror() : "it is older than OpenCL 1.2";
  const auto find = [&](const char* name) {
    // A program's own OpenCL comes first, since its handles may mean nothing to another.
    void* function = dlsym(RTLD_DEFAULT, name);
    if (function == nullptr && loader != nullptr) function = dlsym(loader, name);
    if (function != nullptr) return function;
    fail(ErrorKind::device,
         "cannot load OpenCL ({}); install a loader, such as ocl-icd-libopencl1, and the driver "
         "for your device",
         trouble);
  };
#define KEENER_FIND(name) reinterpret_cast<decltype(&::name)>(find(#name)),
  const Library found{KEENER_OPENCL_FUNCTIONS(KEENER_FIND)};
#undef KEENER_FIND
  pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  return found;
}

template <typename Handle>
void release(cl_int (*Library::*function)(Handle), Handle handle) noexcept {
  if (!is_forked_child && handle != nullptr) (library().*function)(handle);
}

}  // namespace

const Library& library() {
  if (is_forked_child) {
    fail(ErrorKind::device,
         "OpenCL does not work in a process forked from one that has used it; fork first, or start "
         "a new program (in Python, with multiprocessing's 'spawn')");
  }
  static const Library loaded = load_library();
  return loaded;
}

bool means_shortage(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
         status == CL_INVALID_BUFFER_SIZE || status == CL_OUT_OF_RESOURCES;
}

std::string status_name(cl_int status) {
#define KEENER_NAME(code) \
  case code: return #code
  switch (status) {
    KEENER_NAME(CL_BUILD_PROGRAM_FAILURE);
    KEENER_NAME(CL_COMPILER_NOT_AVAILABLE);
    KEENER_NAME(CL_DEVICE_NOT_AVAILABLE);
    KEENER_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    KEENER_NAME(CL_INVALID_ARG_SIZE);
    KEENER_NAME(CL_INVALID_ARG_VALUE);
    KEENER_NAME(CL_INVALID_BUFFER_SIZE);
    KEENER_NAME(CL_INVALID_COMMAND_QUEUE);
    KEENER_NAME(CL_INVALID_CONTEXT);
    KEENER_NAME(CL_INVALID_DEVICE);
    KEENER_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    KEENER_NAME(CL_INVALID_KERNEL_NAME);
    KEENER_NAME(CL_INVALID_MEM_OBJECT);
    KEENER_NAME(CL_INVALID_VALUE);
    KEENER_NAME(CL_INVALID_WORK_GROUP_SIZE);
    KEENER_NAME(CL_INVALID_WORK_ITEM_SIZE);
    KEENER_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    KEENER_NAME(CL_OUT_OF_HOST_MEMORY);
    KEENER_NAME(CL_OUT_OF_RESOURCES);
    default: return fmt::format("error {}", status);
  }
#undef KEENER_NAME
}

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  if (means_shortage(status)) {
    fail(ErrorKind::out_of_memory, "cannot {}: the OpenCL device has too little memory ({})",
         action, status_name(status));
  }
  fail(ErrorKind::device, "cannot {}: the OpenCL driver gives {}", action, status_name(status));
}

cl_ulong nanoseconds_of(cl_event event) {
  const auto clock = [&](cl_profiling_info moment) {
    return ask<cl_ulong>(library().clGetEventProfilingInfo, event, moment);
  };
  return clock(CL_PROFILING_COMMAND_END) - clock(CL_PROFILING_COMMAND_START);
}

void unmap(cl_command_queue queue, cl_mem buffer, void* start) noexcept {
  if (is_forked_child) return;
  library().clEnqueueUnmapMemObject(queue, buffer, start, 0, nullptr, nullptr);
  library().clFinish(queue);
}

void Release::operator()(cl_command_queue queue) const noexcept {
  release(&Library::clReleaseCommandQueue, queue);
}
void Release::operator()(cl_context context) const noexcept {
  release(&Library::clReleaseContext, context);
}
void Release::operator()(cl_event event) const noexcept {
  release(&Library::clReleaseEvent, event);
}
void Release::operator()(cl_kernel kernel) const noexcept {
  release(&Library::clReleaseKernel, kernel);
}
void Release::operator()(cl_mem buffer) const noexcept {
  release(&Library::clReleaseMemObject, buffer);
}
void Release::operator()(cl_program program) const noexcept {
  release(&Library::clReleaseProgram, program);
}

}  // namespace keener::opencl
