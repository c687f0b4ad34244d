// What the planner asks of a device, and the steps that it gets back.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "graph/constant.h"
#include "ops/operator.h"
#include "runtime/device_memory.h"
#include "runtime/workload.h"

namespace keener {

struct StepContext {
  /// The address of each operand's first element; null if it is absent, packed or on a device.
  std::span<void* const> inputs;
  std::span<void* const> outputs;
  Team& team;
  std::byte* scratch = nullptr;
  std::size_t scratch_stride = 0;
  /// For a device with memory of its own: where a step puts its work, and where the inputs and then
  /// the outputs are.
  Queue* queue = nullptr;
  std::span<const DeviceAddress> on_device;

  [[nodiscard]] const float* input(std::size_t index) const {
    return index < inputs.size() ? static_cast<const float*>(inputs[index]) : nullptr;
  }
  [[nodiscard]] float* output() const { return static_cast<float*>(outputs[0]); }
  /// Step::scratch_bytes for this member alone, on a cache line, holding anything.
  [[nodiscard]] float* scratch_of(const Tasks& tasks) const {
    return reinterpret_cast<float*>(scratch + tasks.member() * scratch_stride);
  }
};

/// A workload made ready to run. Immutable, so that runs share it.
class Step {
 public:
  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  virtual void run(const StepContext& context) const = 0;
  /// What each member of the team needs.
  [[nodiscard]] virtual std::size_t scratch_bytes() const { return 0; }
  /// Roughly the memory that it holds, beyond its own size and shared weights.
  [[nodiscard]] virtual std::size_t table_bytes() const { return 0; }
};

/// The terms on which a device takes a workload.
struct Terms {
  /// For each input that will not do as it lies: a dense layout to copy or broadcast it into.
  std::vector<std::optional<Layout>> inputs;
  /// The order in which the first output is dense. Others are row-major.
  AxisOrder output_order;
  /// The rows along that order's innermost axis may be any distance apart, so that the output can
  /// be a part of a concatenation.
  bool spaced_rows = false;
  /// Constant inputs that the step holds in its own form, and does not read.
  InputSet packed;
  /// Every operand starts on a multiple of so many elements, and so does each row of the first
  /// output. The step may overwrite the gaps between those. Its inputs have that output's rank.
  int64_t alignment = 1;

  void relayout(std::size_t input, Layout layout) {
    if (inputs.size() <= input) inputs.resize(input + 1);
    inputs[input] = std::move(layout);
  }
};

/// For each input of a workload: its value if Operand::is_constant, and otherwise null.
using Constants = std::span<const std::shared_ptr<Constant>>;

/// Rises when a release changes what a schedule means on any device, or which is fastest.
inline constexpr int present_kernel_version = 1;

/// Equal targets mean that the same schedules are fastest.
struct Target {
  /// The hardware, its instruction set and the precision.
  std::string fingerprint;
  int threads = 1;
  int kernel_version = 0;

  auto operator<=>(const Target&) const = default;
};

/// One serves one model, and holds its packed weights. It is called by one thread at a time.
class Device {
 public:
  /// Of hardware that is only modelled.
  struct Modelled {
    double hertz = 0;
    double operations_per_cycle = 0;
    double bytes_per_cycle = 0;
  };

  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Target target() const = 0;
  /// How much of one step's output the next can still find close at hand.
  [[nodiscard]] virtual int64_t cache_bytes() const = 0;
  /// Null if it works in the host's.
  [[nodiscard]] virtual DeviceMemory* own_memory() { return nullptr; }
  /// Roughly what the first run with a new schedule spends in a compiler.
  [[nodiscard]] virtual double compile_seconds() const { return 0; }
  /// All zeros unless its steps' times come from a model.
  [[nodiscard]] virtual Modelled modelled() const { return {}; }
  /// Rewrites a simplified graph, with the same meaning, so that it can take more of it.
  virtual void adapt(Graph& /*graph*/) const {}

  /// Nothing if the workload is left to its operator's reference. Outputs' strides are ignored.
  [[nodiscard]] virtual std::optional<Terms> terms(const Workload& workload) const = 0;

  /// The same for a link of a Pipeline, whose output is channels-last and whose piped input will do
  /// as it lies. Whether there are terms does not depend on the strides.
  [[nodiscard]] virtual std::optional<Terms> link_terms(const Workload& workload) const = 0;

  // The rest are for workloads that meet the terms, and for those that are no operator.

  [[nodiscard]] virtual Schedule best_guess(const Workload& workload) const = 0;
  /// Whether `build` can take it. Ask this of any schedule that comes from outside.
  [[nodiscard]] virtual bool accepts(const Workload& workload, const Schedule& schedule) const = 0;
  /// Other accepted schedules that might be faster than `present`, the likeliest first. Following
  /// them from any start leads to the fastest.
  [[nodiscard]] virtual std::vector<Schedule> neighbours(const Workload& workload,
                                                         const Schedule& present) const = 0;
  virtual std::unique_ptr<Step> build(const Workload& workload, const Schedule& schedule,
                                      Constants constants) = 0;

  /// The memory that its own forms of the weights take.
  [[nodiscard]] virtual std::size_t weight_bytes() const = 0;
};

}  // namespace keener
