#pragma once

#include <vector>

#include "devices/opencl/machine.h"
#include "devices/opencl/staging.h"
#include "runtime/device_memory.h"

namespace keener::opencl {

class CommandQueue : public Queue {
 public:
  explicit CommandQueue(Machine machine);

  std::shared_ptr<void> allocate(std::size_t bytes) override;
  void upload(const void* source, DeviceAddress target, DataType type, int64_t count) override;
  void download(DeviceAddress source, void* target, DataType type, int64_t count) override;
  [[nodiscard]] std::optional<Fault> wait() override;
  void submit() override;
  void abandon() noexcept override;
  void start_timing() override;
  std::chrono::nanoseconds stop_timing() override;

  /// An empty list, whose memory is reused, for the arguments of the next `launch`.
  std::vector<Argument>& new_arguments();
  void launch(Kernel& kernel, WorkSizes sizes, Starts starts = Starts::anywhere);

  /// One of the buffers in which a step keeps what passes between its kernels.
  cl_mem spare(std::size_t index, std::size_t bytes);
  /// Adds the arguments with which a kernel reports an index that is out of range.
  void watch(const Step& step);

 private:
  struct Spare {
    Buffer buffer;
    std::size_t bytes = 0;
  };

  /// What the device has put in staged memory by the end of `wait`, and where it is to go.
  struct Delivery {
    const void* staged;
    void* target;
    std::size_t bytes;
  };

  [[nodiscard]] cl_command_queue current() const { return (is_timing_ ? timed_ : plain_).get(); }
  /// Where the command that is enqueued next should leave its event; null if none is wanted.
  cl_event* next_event() { return is_timing_ ? &event_ : nullptr; }
  void enqueued(cl_int status, std::string_view action);
  void flush();
  void write(const void* source, DeviceAddress target, std::size_t bytes);
  void convert(DeviceAddress source, DeviceAddress target, int64_t count, bool narrows);

  Machine machine_;
  Owned<cl_command_queue> plain_;
  Owned<cl_command_queue> timed_;
  bool is_timing_ = false;
  cl_event event_ = nullptr;
  std::vector<Owned<cl_event>> events_;
  std::vector<Argument> arguments_;
  std::vector<Spare> spares_;
  Staging staging_;
  std::vector<Delivery> deliveries_;
  std::shared_ptr<Kernel> narrow_;
  std::shared_ptr<Kernel> widen_;
  /// It holds the least position in `watched_` of a step that has found a fault.
  Buffer fault_;
  std::vector<const Step*> watched_;
  cl_int faulty_ = 0;
};

}  // namespace keener::opencl
