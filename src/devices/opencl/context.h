#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "devices/opencl/kernel.h"

namespace keener::opencl {

/// One device, with the programs that have been made for it. Thread-safe.
class Context {
 public:
  /// The process's own for that entry of list_hardware(). A new one replaces one that is lost.
  static std::shared_ptr<Context> shared(std::size_t index);
  /// The one that a caller's queue belongs to. All work then goes into that queue.
  static std::shared_ptr<Context> of_queue(cl_command_queue queue);

  Context(Hardware hardware, Owned<cl_context> context, Owned<cl_command_queue> callers_queue)
      : hardware_(std::move(hardware)),
        context_(std::move(context)),
        callers_queue_(std::move(callers_queue)) {}

  [[nodiscard]] const Hardware& hardware() const { return hardware_; }
  [[nodiscard]] cl_context handle() const { return context_.get(); }

  /// It holds `contents`, or else anything.
  [[nodiscard]] Buffer allocate(std::size_t bytes, const void* contents = nullptr) const;
  /// Host memory that the device can reach by itself.
  [[nodiscard]] std::shared_ptr<void> pin(std::size_t bytes) const;
  [[nodiscard]] Owned<cl_command_queue> open_queue() const;
  [[nodiscard]] Owned<cl_command_queue> open_timed_queue() const;
  /// Equal sources share one.
  std::shared_ptr<Kernel> kernel(KernelSource source);

  /// Notes that the device has stopped working, and throws.
  [[noreturn]] void fail_as_lost(cl_int status);

 private:
  Hardware hardware_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> callers_queue_;
  std::atomic<bool> is_lost_ = false;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Kernel>> kernels_;
};

}  // namespace keener::opencl
