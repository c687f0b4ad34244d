#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/device_work.h"
#include "runtime/plan.h"

namespace keener {

using TraceClock = std::chrono::steady_clock;

/// Told of each step when it has run. If it is empty, no clock is read. Otherwise a device is
/// waited for after each step, and its own clock gives the length.
using TraceSink = std::function<void(const PlannedStep&, TraceClock::time_point start,
                                     TraceClock::time_point end)>;

/// Asked between steps, unless it is empty. True ends the run.
using StopCheck = std::function<bool()>;

/// Throws if the check says so.
void stop_if_asked(const StopCheck& should_stop);

/// All that one inference changes. It is reused, so that steps on kernels allocate nothing.
class Run {
 public:
  explicit Run(int threads) : team_(threads) {}

  /// Returns the plan's outputs, which are the caller's to keep.
  std::vector<Tensor> execute(const Plan& plan, std::span<const Tensor> inputs, ThreadPool& pool,
                              const TraceSink& trace, const StopCheck& should_stop = {});

  /// For a plan whose ports are the device's: these are its handles. The device may still be at
  /// work afterwards.
  void enqueue(const Plan& plan, std::span<void* const> inputs, std::span<void* const> outputs,
               ThreadPool& pool);

  /// The arenas, the scratch memory and the outputs.
  [[nodiscard]] std::size_t bytes_for(const Plan& plan) const;

  /// Ends an inference. Memory goes back once several in a row have needed far less of it.
  void finish();

 private:
  void reserve_memory(const Plan& plan);
  /// On `inputs_` and `results_`.
  void run_steps(const Plan& plan, ThreadPool& pool, const TraceSink& trace,
                 const StopCheck& should_stop);
  StepContext context_for(const PlannedStep& planned, const Plan& plan);
  void run_observed(const PlannedStep& planned, const Plan& plan, const TraceSink& trace);

  Team team_;
  DeviceWork device_;
  /// The arena, and then each member's scratch.
  std::shared_ptr<void> memory_;
  std::size_t capacity_ = 0;
  std::vector<void*> inputs_;
  std::vector<void*> results_;
  std::vector<void*> operands_;
  std::vector<DeviceAddress> device_operands_;
  Recycler outputs_;
  std::size_t most_outputs_ = 0;
  /// The most that one plan has needed, since memory last went back and in this inference.
  std::size_t peak_bytes_ = 0;
  std::size_t latest_bytes_ = 0;
  int small_inferences_ = 0;
};

}  // namespace keener
