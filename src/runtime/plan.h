#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "base/trace_log.h"
#include "runtime/choices.h"
#include "runtime/sized_graph.h"

namespace keener {

/// Where an operand's first element lies.
struct Address {
  enum class Space { none, arena, input, output, constant };

  Space space = Space::none;
  /// Which input, output or constant.
  std::size_t index = 0;
  int64_t byte_offset = 0;
  Side side = Side::host;
};

struct PlannedStep {
  /// The node that it computes, or whose operand it copies. Null for an output's.
  const Node* node = nullptr;
  /// For a Pipeline: its links' nodes, of which `node` is the first.
  std::vector<const Node*> links;
  Workload workload;
  Schedule schedule;
  std::unique_ptr<Step> step;
  /// The inputs, and then the outputs.
  std::vector<Address> operands;
  /// Those of the plan that it results from.
  std::vector<std::size_t> decisions;
  /// A transfer is the device's.
  Side side = Side::host;
  /// The plan's own device has built it, from one of its schedules.
  bool is_tunable = false;
  /// What a profiler knows it by, if there is one. Where its time is modelled, it is then run and
  /// waited for alone, which the model's time does not feel.
  TraceText label = 0;
  bool is_modelled = false;

  /// The names of the file's nodes that it stands for.
  [[nodiscard]] std::vector<std::string> origins() const;
  /// For an error.
  [[nodiscard]] std::string describe() const;
};

/// How to run a stage on one set of input shapes. Immutable. It refers to the stage's nodes.
struct Plan {
  struct Output {
    DataType type;
    Shape shape;
  };

  std::vector<PlannedStep> steps;
  std::vector<Decision> decisions;
  std::vector<Output> outputs;
  std::vector<Tensor> constants;
  std::size_t arena_bytes = 0;
  /// For each member of the team.
  std::size_t scratch_bytes = 0;
  /// Roughly the memory that dropping the plan would free.
  std::size_t own_bytes = 0;

  /// The rest is for a device with memory of its own.
  const DeviceMemory* device_memory = nullptr;
  std::vector<std::shared_ptr<void>> device_constants;
  std::size_t device_arena_bytes = 0;
};

/// Gives each value a layout and an address, and each node its steps. Inputs and outputs are dense
/// and row-major; between them, values lie as the device likes. Transposes, reshapes and slices
/// only change strides, and producers write straight into a concatenation, wherever the steps on
/// both sides can work with that. Refuses a step whose output alone passes `memory_limit`.
/// `ports` is where the inputs and outputs are.
Plan make_plan(SizedGraph graph, Device& device, const ScheduleChoice& choose,
               std::size_t memory_limit = SIZE_MAX, Side ports = Side::host);

}  // namespace keener
