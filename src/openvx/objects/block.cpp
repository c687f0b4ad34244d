#include "openvx/objects/block.h"

#include <utility>

#include "base/memory.h"
#include "openvx/objects/opencl.h"

namespace keener::vx {
namespace {

std::shared_ptr<void> allocate_zeros(vx_size bytes) {
  constexpr vx_size worth_own_pages = 64 << 10;
  if (bytes >= worth_own_pages) return allocate_pages(bytes);
  std::shared_ptr<void> memory = allocate(bytes);
  std::memset(memory.get(), 0, bytes);
  return memory;
}

/// The first axis has no gaps.
void copy_items(vx_size bytes, std::span<const Block::Axis> axes, const char* source,
                char* target) {
  const auto [size, stride] = axes.back();
  if (axes.size() == 1) {
    std::memcpy(target, source, size * bytes);
    return;
  }
  for (vx_size offset = 0; offset < size * stride; offset += stride) {
    copy_items(bytes, axes.first(axes.size() - 1), source + offset, target + offset);
  }
}

}  // namespace

vx_size checked_bytes(vx_size count, vx_size each) {
  std::int64_t bytes = 0;
  require(!__builtin_mul_overflow(count, each, &bytes), VX_ERROR_NO_MEMORY,
          "{} items of {} bytes exceed all memory", count, each);
  return bytes;
}

Block::Block(Context& context, vx_size bytes) : context_(context), size_(bytes) {}

Block::~Block() {
  try {
    settle();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // The device has failed, which the application learns from its next OpenCL call.
  }
}

void* Block::import(void* memory, vx_enum memory_type) {
  const std::scoped_lock lock(mutex_);
  const bool is_buffer = memory_type == VX_MEMORY_TYPE_OPENCL_BUFFER;
  require(is_buffer || memory_type == VX_MEMORY_TYPE_HOST, VX_ERROR_INVALID_PARAMETERS,
          "{:#x} is not a type of memory to import", memory_type);
  opencl::Owned<cl_mem> buffer;
  if (is_buffer && memory != nullptr) {
    auto* const handle = static_cast<cl_mem>(memory);
    const auto room =
        opencl::ask<std::size_t>(opencl::library().clGetMemObjectInfo, handle, CL_MEM_SIZE);
    require(room >= size_, VX_ERROR_INVALID_PARAMETERS,
            "the OpenCL buffer has {} bytes, but {} are needed", room, size_);
    opencl::check(opencl::library().clRetainMemObject(handle), "hold a buffer");
    buffer.reset(handle);
  }
  settle();
  if (is_buffer) {
    device_ = std::move(buffer);
  } else {
    host_ = std::shared_ptr<void>(std::shared_ptr<void>(), memory);
  }
  memory_type_ = memory_type;
  is_host_stale_ = is_buffer;
  is_device_stale_ = !is_buffer;
  return std::exchange(imported_, memory);
}

void Block::borrow(std::shared_ptr<void> memory) {
  const std::scoped_lock lock(mutex_);
  host_ = std::move(memory);
}

void Block::require_memory() const {
  require(memory_type_ == VX_MEMORY_TYPE_NONE || imported_ != nullptr, VX_ERROR_NO_MEMORY,
          "the object has no memory: the application has taken its handle back");
}

void Block::download() {
  vx_size own_bytes = items_.bytes;
  for (const Axis& axis : items_.axes) own_bytes *= axis.size;
  const bool has_gaps = memory_type_ == VX_MEMORY_TYPE_HOST && own_bytes > 0 && own_bytes < size_;
  const std::shared_ptr<void> landing = has_gaps ? allocate(size_) : host_;
  opencl::check(
      opencl::library().clEnqueueReadBuffer(context_.opencl().queue.get(), device_.get(), CL_TRUE,
                                            0, size_, landing.get(), 0, nullptr, nullptr),
      "read a buffer");
  if (has_gaps) {
    copy_items(items_.bytes, items_.axes, static_cast<const char*>(landing.get()),
               static_cast<char*>(host_.get()));
  }
  is_host_stale_ = false;
}

std::uint8_t* Block::host(vx_enum usage) {
  const std::scoped_lock lock(mutex_);
  require_memory();
  if (host_.get() == nullptr) host_ = allocate_zeros(size_);
  // A write may be to a part only, so the rest must be current too.
  if (is_host_stale_) download();
  if (usage != VX_READ_ONLY) is_device_stale_ = true;
  return static_cast<std::uint8_t*>(host_.get());
}

cl_mem Block::device(vx_enum usage) {
  const std::scoped_lock lock(mutex_);
  require_memory();
  const Context::OpenCl& shared = context_.opencl();
  const opencl::Library& functions = opencl::library();
  if (!device_) {
    device_ = opencl::create("make a buffer", functions.clCreateBuffer, shared.context.get(),
                             CL_MEM_READ_WRITE, size_, nullptr);
  }
  if (is_device_stale_ && host_.get() == nullptr) {
    const cl_uchar zero = 0;
    opencl::check(functions.clEnqueueFillBuffer(shared.queue.get(), device_.get(), &zero, 1, 0,
                                                size_, 0, nullptr, nullptr),
                  "clear a buffer");
  } else if (is_device_stale_) {
    // It waits, since the host's copy may change at any time after this call.
    opencl::check(functions.clEnqueueWriteBuffer(shared.queue.get(), device_.get(), CL_TRUE, 0,
                                                 size_, host_.get(), 0, nullptr, nullptr),
                  "write a buffer");
  }
  is_device_stale_ = false;
  if (usage != VX_READ_ONLY) is_host_stale_ = true;
  return device_.get();
}

void Block::settle() {
  const std::scoped_lock lock(mutex_);
  if (imported_ == nullptr) return;
  if (memory_type_ == VX_MEMORY_TYPE_HOST) {
    host(VX_READ_AND_WRITE);
  } else {
    device(VX_READ_AND_WRITE);
  }
}

}  // namespace keener::vx
