#include "devices/opencl/queue.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "devices/opencl/source.h"

namespace keener::opencl {
namespace {

constexpr cl_int no_fault = INT32_MAX;

cl_mem handle_of(DeviceAddress address) { return static_cast<cl_mem>(address.buffer); }

/// What drivers give once a device has been reset or unplugged. -9999 is NVIDIA's.
bool means_loss(cl_int status) {
  return status == CL_DEVICE_NOT_AVAILABLE || status == CL_INVALID_COMMAND_QUEUE ||
         status == CL_INVALID_CONTEXT || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ||
         status == -9999;
}

}  // namespace

CommandQueue::CommandQueue(Machine machine)
    : machine_(std::move(machine)),
      plain_(machine_.context->open_queue()),
      staging_(machine_.context, machine_.host_threads) {}

std::shared_ptr<void> CommandQueue::allocate(std::size_t bytes) {
  return machine_.context->allocate(bytes);
}

void CommandQueue::enqueued(cl_int status, std::string_view action) {
  if (means_loss(status)) machine_.context->fail_as_lost(status);
  check(status, action);
  if (is_timing_) events_.emplace_back(event_);
}

void CommandQueue::flush() {
  const cl_int status = library().clFlush(current());
  if (means_loss(status)) machine_.context->fail_as_lost(status);
  check(status, "start the run");
}

void CommandQueue::write(const void* source, DeviceAddress target, std::size_t bytes) {
  enqueued(
      library().clEnqueueWriteBuffer(current(), handle_of(target), CL_FALSE, target.byte_offset,
                                     bytes, source, 0, nullptr, next_event()),
      "send data");
}

void CommandQueue::upload(const void* source, DeviceAddress target, DataType type, int64_t count) {
  const std::size_t bytes = count * size_of(type);
  const DeviceAddress landing = machine_.narrows(type) ? DeviceAddress{spare(0, bytes)} : target;
  if (std::byte* const staged = staging_.take(bytes)) {
    for (std::size_t done = 0; done < bytes; done += Staging::piece_bytes) {
      const std::size_t piece = std::min(Staging::piece_bytes, bytes - done);
      staging_.copy(static_cast<const std::byte*>(source) + done, staged + done, piece);
      write(staged + done, {landing.buffer, landing.byte_offset + static_cast<int64_t>(done)},
            piece);
      flush();
    }
  } else {
    write(source, landing, bytes);
  }
  if (machine_.narrows(type)) convert(landing, target, count, true);
}

void CommandQueue::download(DeviceAddress source, void* target, DataType type, int64_t count) {
  const std::size_t bytes = count * size_of(type);
  const DeviceAddress ready = machine_.narrows(type) ? DeviceAddress{spare(0, bytes)} : source;
  if (machine_.narrows(type)) convert(source, ready, count, false);
  void* const staged = staging_.take(bytes);
  if (staged != nullptr) deliveries_.push_back({staged, target, bytes});
  enqueued(
      library().clEnqueueReadBuffer(current(), handle_of(ready), CL_FALSE, ready.byte_offset, bytes,
                                    staged != nullptr ? staged : target, 0, nullptr, next_event()),
      "fetch data");
}

void CommandQueue::convert(DeviceAddress source, DeviceAddress target, int64_t count,
                           bool narrows) {
  require_countable(count);
  const int64_t group = std::min<int64_t>(machine_.hardware().largest_group, 256);
  std::shared_ptr<Kernel>& kernel = narrows ? narrow_ : widen_;
  if (!kernel) {
    kernel = machine_.context->kernel(Source("convert", 1, group)
                                          .define("input_type", narrows ? "float" : "half")
                                          .define("output_type", narrows ? "half" : "float")
                                          .finish());
  }
  new_arguments().assign({handle_of(target), static_cast<cl_ulong>(target.byte_offset),
                          handle_of(source), static_cast<cl_ulong>(source.byte_offset),
                          static_cast<cl_int>(count)});
  const auto global = static_cast<std::size_t>(round_up(count, group));
  const auto local = static_cast<std::size_t>(group);
  launch(*kernel, {{&global, 1}, {&local, 1}});
}

std::vector<Argument>& CommandQueue::new_arguments() {
  arguments_.clear();
  return arguments_;
}

void CommandQueue::launch(Kernel& kernel, WorkSizes sizes, Starts starts) {
  enqueued(kernel.enqueue(current(), arguments_, sizes, next_event(), starts), "start a kernel");
}

cl_mem CommandQueue::spare(std::size_t index, std::size_t bytes) {
  if (spares_.size() <= index) spares_.resize(index + 1);
  Spare& spare = spares_[index];
  if (spare.bytes < bytes) {
    // The driver keeps the old one for as long as queued work uses it.
    spare = {};
    spare = {machine_.context->allocate(bytes), bytes};
  }
  return spare.buffer.get();
}

void CommandQueue::watch(const Step& step) {
  if (!fault_) fault_ = machine_.context->allocate(sizeof(no_fault));
  if (watched_.empty()) {
    enqueued(library().clEnqueueFillBuffer(current(), fault_.get(), &no_fault, sizeof(no_fault), 0,
                                           sizeof(no_fault), 0, nullptr, next_event()),
             "send data");
  }
  arguments_.insert(arguments_.end(), {fault_.get(), static_cast<cl_int>(watched_.size())});
  watched_.push_back(&step);
}

std::optional<Queue::Fault> CommandQueue::wait() {
  faulty_ = no_fault;
  if (!watched_.empty()) download({fault_.get()}, &faulty_, DataType::int32, 1);
  const cl_int status = library().clFinish(current());
  // Here a lack of resources is how drivers report a kernel that has crashed or timed out.
  if (status != CL_SUCCESS && (status == CL_OUT_OF_RESOURCES || !means_shortage(status))) {
    machine_.context->fail_as_lost(status);
  }
  check(status, "finish the run");
  for (const auto& [staged, target, bytes] : deliveries_) staging_.copy(staged, target, bytes);
  deliveries_.clear();
  staging_.release();
  const Step* const culprit = faulty_ != no_fault ? watched_.at(faulty_) : nullptr;
  watched_.clear();
  if (culprit == nullptr) return std::nullopt;
  return Fault{culprit, "an index is out of range"};
}

void CommandQueue::submit() {
  watched_.clear();
  flush();
}

void CommandQueue::abandon() noexcept {
  try {
    library().clFinish(current());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // This is a forked child, which has enqueued nothing.
  }
  watched_.clear();
  deliveries_.clear();
  staging_.release();
  events_.clear();
  is_timing_ = false;
}

void CommandQueue::start_timing() {
  if (!timed_) timed_ = machine_.context->open_timed_queue();
  is_timing_ = true;
}

std::chrono::nanoseconds CommandQueue::stop_timing() {
  // The gaps between commands are left out, since some drivers compile there.
  cl_ulong total = 0;
  for (const Owned<cl_event>& event : events_) total += nanoseconds_of(event.get());
  events_.clear();
  is_timing_ = false;
  return std::chrono::nanoseconds(total);
}

}  // namespace keener::opencl
