#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "runtime/plan_cache.h"
#include "runtime/program.h"
#include "runtime/run.h"

namespace keener {

/// A graph on a device, with its plans. Any number of threads may run it at once.
class Model {
 public:
  /// `threads` is the most that work on one run. Without `choose`, the device's best guesses serve.
  /// `memory_limit` is as in Options.
  Model(const Graph& graph, std::unique_ptr<Device> device, int threads, ScheduleChoice choose = {},
        std::size_t memory_limit = 0);

  /// Is shown each plan that is made from now on, before anything runs it.
  void label_plans(std::function<void(Plan&, const Device&)> label) { label_ = std::move(label); }

  /// Inputs and outputs are in the graph's order.
  std::vector<Tensor> run(std::span<const Tensor> inputs, ThreadPool& pool,
                          const TraceSink& trace = {}, const StopCheck& should_stop = {});

  /// For a device with memory of its own. Inputs have no elements: `input_buffers` and
  /// `output_buffers` are the device's handles. Returns the outputs' shapes.
  std::vector<Shape> enqueue(std::span<const Tensor> inputs, std::span<void* const> input_buffers,
                             std::span<void* const> output_buffers, ThreadPool& pool);

  using StageVisitor = std::function<void(SizedGraph, std::vector<Tensor> inputs)>;
  /// Shows each stage that has a plan, as a run on `inputs` first meets it. The graphs refer to
  /// this model.
  void visit_stages(std::span<const Tensor> inputs, ThreadPool& pool, const StageVisitor& visit);

  /// The first stage's plan for inputs of these types and shapes, which need have no elements. Null
  /// if it depends on their values.
  std::shared_ptr<const Plan> first_plan(std::span<const Tensor> inputs);

  /// Whether one plan, which depends only on the inputs' shapes, covers a run.
  [[nodiscard]] bool follows_from_shapes() const {
    return program_.stage_count() == 1 && can_plan_from_shapes(program_.first_stage());
  }

  /// Brings in every constant that planning has not, after which the file is no longer needed.
  void detach_from_file() const { program_.detach_from_file(); }

  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] std::size_t stage_count() const { return program_.stage_count(); }

 private:
  static bool can_plan_from_shapes(const Stage& stage);
  std::shared_ptr<const Plan> plan_for(const Stage& stage, std::span<const Tensor> inputs,
                                       Side ports = Side::host);
  std::unique_ptr<Run> take_idle_run();
  void retire(std::unique_ptr<Run> run);

  Program program_;
  int threads_;
  ScheduleChoice choose_;
  std::function<void(Plan&, const Device&)> label_;
  std::size_t memory_limit_;

  /// Held while planning, and so guards the device. Runs that find their plan do not wait for it.
  Mutex planning_;
  std::unique_ptr<Device> device_;
  PlanCache plans_;

  Mutex idle_mutex_;
  std::vector<std::unique_ptr<Run>> idle_runs_;
};

}  // namespace keener
