#include "runtime/model.h"

#include <algorithm>
#include <unordered_set>

namespace keener {
namespace {

/// About a hundred plans of a small transformer.
constexpr std::size_t plan_cache_bytes = std::size_t{32} << 20;

/// All that a plan depends on, as bytes.
std::string plan_key(const Stage& stage, std::span<const Tensor> inputs, Side ports) {
  std::string key(1, static_cast<char>(ports));
  const auto append = [&](const void* data, std::size_t bytes) {
    key.append(reinterpret_cast<const char*>(&bytes), sizeof(bytes));
    if (bytes > 0) key.append(static_cast<const char*>(data), bytes);
  };
  const auto identity = reinterpret_cast<std::uintptr_t>(&stage);
  append(&identity, sizeof(identity));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    key.push_back(static_cast<char>(inputs[i].type()));
    append(inputs[i].shape().data(), inputs[i].shape().size() * sizeof(int64_t));
    if (stage.needed_to_plan[stage.graph.inputs[i].value]) {
      append(inputs[i].data(), inputs[i].byte_size());
    }
  }
  return key;
}

}  // namespace

Model::Model(const Graph& graph, std::unique_ptr<Device> device, int threads, ScheduleChoice choose,
             std::size_t memory_limit)
    : program_(graph),
      threads_(threads),
      choose_(choose ? std::move(choose) : &Device::best_guess),
      memory_limit_(memory_limit > 0 ? memory_limit : installed_bytes()),
      device_(std::move(device)),
      plans_(plan_cache_bytes) {}

std::vector<Tensor> Model::run(std::span<const Tensor> inputs, ThreadPool& pool,
                               const TraceSink& trace, const StopCheck& should_stop) {
  std::unique_ptr<Run> run = take_idle_run();
  Execution execution(
      [&](const Stage& stage, std::span<const Tensor> own) {
        const std::shared_ptr<const Plan> plan = plan_for(stage, own);
        execution.require_room(run->bytes_for(*plan));
        return run->execute(*plan, own, pool, trace, should_stop);
      },
      should_stop, memory_limit_);
  for (const Tensor& input : inputs) execution.borrow(input);
  std::vector<Tensor> outputs = program_.run(inputs, execution);
  for (Tensor& output : outputs) output = execution.hand_over(output);
  retire(std::move(run));
  return outputs;
}

std::vector<Shape> Model::enqueue(std::span<const Tensor> inputs,
                                  std::span<void* const> input_buffers,
                                  std::span<void* const> output_buffers, ThreadPool& pool) {
  if (!follows_from_shapes()) {
    fail(ErrorKind::unsupported, "its shapes depend on its inputs' values, so use `run`");
  }
  const Stage& stage = program_.first_stage();
  const std::shared_ptr<const Plan> plan =
      plan_for(stage, program_.inputs_of_first_stage(inputs), Side::device);
  const DeviceMemory& memory = *plan->device_memory;
  const auto usable = [&](void* buffer, DataType type, const Shape& shape) {
    memory.require_usable(buffer, element_count(shape) * memory.element_bytes(type));
    return buffer;
  };

  std::vector<void*> own_inputs;
  for (const ValueId index : stage.inputs) {
    const Tensor& input = inputs[index];
    own_inputs.push_back(
        with_context([&] { return fmt::format("input {}", index); },
                     [&] { return usable(input_buffers[index], input.type(), input.shape()); }));
  }
  std::vector<void*> own_outputs(plan->outputs.size());
  std::vector<Shape> shapes;
  for (std::size_t index = 0; index < output_buffers.size(); ++index) {
    with_context([&] { return fmt::format("output {}", index); },
                 [&] {
                   const std::size_t own = program_.output_of_first_stage(index);
                   if (own == own_outputs.size() || own_outputs[own] != nullptr) {
                     fail(ErrorKind::unsupported,
                          "it is an input, a constant or another output, so use `run`");
                   }
                   const Plan::Output& output = plan->outputs[own];
                   own_outputs[own] = usable(output_buffers[index], output.type, output.shape);
                   shapes.push_back(output.shape);
                 });
  }

  std::unique_ptr<Run> run = take_idle_run();
  const std::size_t bytes = run->bytes_for(*plan);
  if (bytes > memory_limit_) fail_on_memory_limit(bytes, memory_limit_);
  run->enqueue(*plan, own_inputs, own_outputs, pool);
  retire(std::move(run));
  return shapes;
}

void Model::retire(std::unique_ptr<Run> run) {
  run->finish();
  const std::scoped_lock lock(idle_mutex_);
  idle_runs_.push_back(std::move(run));
}

std::unique_ptr<Run> Model::take_idle_run() {
  const std::scoped_lock lock(idle_mutex_);
  if (idle_runs_.empty()) return std::make_unique<Run>(threads_);
  std::unique_ptr<Run> run = std::move(idle_runs_.back());
  idle_runs_.pop_back();
  return run;
}

void Model::visit_stages(std::span<const Tensor> inputs, ThreadPool& pool,
                         const StageVisitor& visit) {
  const Stage& first = program_.first_stage();
  if (program_.stage_count() == 1 && first.kind == Stage::Kind::planned) {
    // It need not run, which on a host that tunes for another machine it may not be able to.
    const std::vector<Tensor> own = program_.inputs_of_first_stage(inputs);
    return visit(resolve_sizes(first, own), own);
  }
  Run run(threads_);
  std::unordered_set<const Stage*> seen;
  const StopCheck never;
  Execution execution(
      [&](const Stage& stage, std::span<const Tensor> own) {
        if (seen.insert(&stage).second) visit(resolve_sizes(stage, own), {own.begin(), own.end()});
        return run.execute(*plan_for(stage, own), own, pool, {});
      },
      never, memory_limit_);
  program_.run(inputs, execution);
}

std::shared_ptr<const Plan> Model::plan_for(const Stage& stage, std::span<const Tensor> inputs,
                                            Side ports) {
  std::string key = plan_key(stage, inputs, ports);
  if (auto plan = plans_.find(key)) return plan;

  const std::scoped_lock lock(planning_);
  if (auto made_meanwhile = plans_.find(key)) return made_meanwhile;
  auto plan = std::make_shared<Plan>(
      make_plan(resolve_sizes(stage, inputs), *device_, choose_, memory_limit_, ports));
  if (label_) label_(*plan, *device_);
  plans_.add(std::move(key), plan);
  return plan;
}

bool Model::can_plan_from_shapes(const Stage& stage) {
  const auto is_read = [&](const Port& input) { return stage.needed_to_plan[input.value]; };
  return stage.kind == Stage::Kind::planned && std::ranges::none_of(stage.graph.inputs, is_read);
}

std::shared_ptr<const Plan> Model::first_plan(std::span<const Tensor> inputs) {
  const Stage& stage = program_.first_stage();
  if (!can_plan_from_shapes(stage)) return nullptr;
  return plan_for(stage, program_.inputs_of_first_stage(inputs));
}

}  // namespace keener
