#include "devices/opencl/context.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "devices/opencl/binary_cache.h"

namespace keener::opencl {
namespace {

/// Past this many, the kernels that no plan uses are let go.
constexpr std::size_t ample_kernels = 2048;

struct SharedContexts {
  std::mutex mutex;
  std::map<std::size_t, std::shared_ptr<Context>> by_index;
};

std::shared_ptr<Context> open_context(std::size_t index) {
  const std::vector<Hardware> all = list_hardware();
  if (index >= all.size()) {
    std::string list;
    for (std::size_t i = 0; i < all.size(); ++i) {
      list += fmt::format("{}opencl:{} ({})", i > 0 ? ", " : "", i, all[i].name);
    }
    fail(ErrorKind::device, "there is no device opencl:{}; this machine has {}", index, list);
  }
  const Hardware& hardware = all[index];
  auto* const platform = ask<cl_platform_id>(library().clGetDeviceInfo, hardware.id,
                                             cl_device_info{CL_DEVICE_PLATFORM});
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  return std::make_shared<Context>(hardware,
                                   create("open " + hardware.name, library().clCreateContext,
                                          properties.data(), 1U, &hardware.id, nullptr, nullptr),
                                   nullptr);
}

}  // namespace

std::shared_ptr<Context> Context::shared(std::size_t index) {
  // Never destroyed, since a driver may have shut down before this library does.
  static auto* const contexts = new SharedContexts;
  std::ignore = library();
  const std::scoped_lock lock(contexts->mutex);
  std::shared_ptr<Context>& context = contexts->by_index[index];
  if (!context || context->is_lost_) context = open_context(index);
  return context;
}

std::shared_ptr<Context> Context::of_queue(cl_command_queue queue) {
  const auto get = library().clGetCommandQueueInfo;
  const auto properties =
      ask<cl_command_queue_properties>(get, queue, cl_command_queue_info{CL_QUEUE_PROPERTIES});
  if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    fail(ErrorKind::invalid_input, "the OpenCL queue runs out of order; give an in-order one");
  }
  Hardware hardware =
      Hardware::of(ask<cl_device_id>(get, queue, cl_command_queue_info{CL_QUEUE_DEVICE}));
  auto* const context = ask<cl_context>(get, queue, cl_command_queue_info{CL_QUEUE_CONTEXT});
  library().clRetainContext(context);
  library().clRetainCommandQueue(queue);
  return std::make_shared<Context>(std::move(hardware), Owned<cl_context>(context),
                                   Owned<cl_command_queue>(queue));
}

Buffer Context::allocate(std::size_t bytes, const void* contents) const {
  if (std::cmp_greater(bytes, hardware_.largest_buffer)) {
    fail(ErrorKind::out_of_memory,
         "it needs {} MiB in one piece, and {} allows {} MiB; use a smaller batch or size",
         (bytes >> 20) + 1, hardware_.name, hardware_.largest_buffer >> 20);
  }
  // OpenCL has no empty buffers.
  if (bytes == 0) return allocate(1);
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0);
  return create(fmt::format("allocate {} bytes", bytes), library().clCreateBuffer, handle(), flags,
                bytes, const_cast<void*>(contents));
}

std::shared_ptr<void> Context::pin(std::size_t bytes) const {
  constexpr std::string_view action = "pin the host's memory";
  Buffer buffer = create(action, library().clCreateBuffer, handle(),
                         cl_mem_flags{CL_MEM_ALLOC_HOST_PTR}, bytes, nullptr);
  // One of its own, so that nothing waits for a caller's.
  std::shared_ptr<_cl_command_queue> queue = open_timed_queue();
  cl_int status = CL_SUCCESS;
  void* const start =
      library().clEnqueueMapBuffer(queue.get(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                   0, bytes, 0, nullptr, nullptr, &status);
  check(status, action);
  return {start, [queue = std::move(queue), buffer = std::move(buffer)](void* mapped) {
            unmap(queue.get(), buffer.get(), mapped);
          }};
}

Owned<cl_command_queue> Context::open_queue() const {
  if (!callers_queue_) {
    return create("open a queue", library().clCreateCommandQueue, handle(), hardware_.id,
                  cl_command_queue_properties{0});
  }
  check(library().clRetainCommandQueue(callers_queue_.get()), "use the caller's queue");
  return Owned<cl_command_queue>(callers_queue_.get());
}

Owned<cl_command_queue> Context::open_timed_queue() const {
  return create("open a queue", library().clCreateCommandQueue, handle(), hardware_.id,
                cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE});
}

std::shared_ptr<Kernel> Context::kernel(KernelSource source) {
  const std::string key = source.name + ' ' + digest_of(source.text);
  std::ignore = library();
  const std::scoped_lock lock(mutex_);
  if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  if (kernels_.size() >= ample_kernels) {
    std::erase_if(kernels_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  return kernels_[key] = std::make_shared<Kernel>(handle(), hardware_, std::move(source));
}

void Context::fail_as_lost(cl_int status) {
  is_lost_ = true;
  fail(ErrorKind::device,
       "the OpenCL device {} has stopped working ({}); load the model again, and if that fails "
       "too, restart the program and see the system's log",
       hardware_.name, status_name(status));
}

}  // namespace keener::opencl
