#include "devices/opencl/opencl_device.h"

#include "base/error.h"
#include "devices/opencl/implementation.h"
#include "devices/opencl/queue.h"

namespace keener::opencl {
namespace {

std::string fingerprint_of(const Hardware& hardware, bool stores_halves) {
  return fmt::format("{}, {} units, {}, {}", hardware.name, hardware.compute_units, hardware.driver,
                     stores_halves ? "f16" : "f32");
}

class OpenClDevice : public Device, DeviceMemory {
 public:
  OpenClDevice(std::string name, Machine machine, std::unique_ptr<Device> host)
      : name_(std::move(name)),
        machine_(std::move(machine)),
        host_(std::move(host)),
        weights_(machine_) {}

  [[nodiscard]] std::string name() const override { return name_; }

  [[nodiscard]] Target target() const override {
    // The host's threads have no bearing on the device's schedules.
    return {fingerprint_of(machine_.hardware(), machine_.stores_halves), 1, present_kernel_version};
  }

  [[nodiscard]] int64_t cache_bytes() const override { return 0; }
  [[nodiscard]] DeviceMemory* own_memory() override { return this; }
  [[nodiscard]] double compile_seconds() const override { return 1; }

  [[nodiscard]] std::optional<Terms> terms(const Workload& workload) const override {
    const Implementation* implementation = find_implementation(workload);
    return implementation != nullptr ? implementation->terms(workload) : std::nullopt;
  }

  [[nodiscard]] std::optional<Terms> link_terms(const Workload& /*workload*/) const override {
    return std::nullopt;
  }

  [[nodiscard]] Schedule best_guess(const Workload& workload) const override {
    return ways_for(workload).front().guess;
  }

  [[nodiscard]] bool accepts(const Workload& workload, const Schedule& schedule) const override {
    return is_among(ways_for(workload), machine_.hardware(), schedule);
  }

  [[nodiscard]] std::vector<Schedule> neighbours(const Workload& workload,
                                                 const Schedule& present) const override {
    return neighbours_among(ways_for(workload), machine_.hardware(), present);
  }

  std::unique_ptr<Step> build(const Workload& workload, const Schedule& schedule,
                              Constants constants) override {
    Recipe recipe(workload, schedule, machine_, constants, weights_);
    implementation_of(workload).write(recipe);
    return std::move(recipe).finish();
  }

  [[nodiscard]] std::size_t weight_bytes() const override {
    return weights_.bytes() + host_->weight_bytes();
  }

 private:
  static const Implementation& implementation_of(const Workload& workload) {
    if (const Implementation* found = find_implementation(workload)) return *found;
    // It was taken before its output turned out to be part of something larger.
    fail_as_unaddressable();
  }

  [[nodiscard]] std::vector<Way> ways_for(const Workload& workload) const {
    return implementation_of(workload).ways(workload, machine_);
  }

  Device& host() override { return *host_; }

  [[nodiscard]] std::size_t element_bytes(DataType type) const override {
    return machine_.stored(type).bytes;
  }

  std::shared_ptr<void> store(const Tensor& tensor) override { return machine_.store(tensor); }

  std::shared_ptr<void> share(const std::shared_ptr<Constant>& constant) override {
    return weights_.as_it_is(constant);
  }

  void require_usable(void* buffer, std::size_t bytes) const override {
    if (bytes == 0) return;
    if (buffer == nullptr) fail(ErrorKind::invalid_input, "its OpenCL buffer is null");
    const auto get = library().clGetMemObjectInfo;
    auto* const handle = static_cast<cl_mem>(buffer);
    if (ask<cl_context>(get, handle, cl_mem_info{CL_MEM_CONTEXT}) != machine_.context->handle()) {
      fail(ErrorKind::invalid_input, "its OpenCL buffer is of another context than the queue");
    }
    const auto size = ask<std::size_t>(get, handle, cl_mem_info{CL_MEM_SIZE});
    if (size < bytes) {
      fail(ErrorKind::invalid_input, "its OpenCL buffer has {} bytes, but needs {}", size, bytes);
    }
  }

  [[nodiscard]] std::unique_ptr<Queue> open_queue() const override {
    return std::make_unique<CommandQueue>(machine_);
  }

  std::string name_;
  Machine machine_;
  std::unique_ptr<Device> host_;
  Weights weights_;
};

}  // namespace

std::unique_ptr<Device> make_device(const Choice& choice, std::unique_ptr<Device> host) {
  const bool is_callers = choice.queue != nullptr;
  const int threads = host->target().threads;
  return std::make_unique<OpenClDevice>(
      is_callers ? "opencl" : fmt::format("opencl:{}", choice.index),
      Machine{is_callers ? Context::of_queue(choice.queue) : Context::shared(choice.index),
              choice.stores_halves, threads},
      std::move(host));
}

std::vector<Listing> list_devices() {
  std::vector<Listing> listings;
  for (const Hardware& hardware : list_hardware()) {
    listings.push_back({hardware.name,
                        hardware.driver,
                        {fingerprint_of(hardware, false), fingerprint_of(hardware, true)}});
  }
  return listings;
}

}  // namespace keener::opencl
