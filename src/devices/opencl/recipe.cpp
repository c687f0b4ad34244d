#include "devices/opencl/recipe.h"

#include "base/arithmetic.h"
#include "devices/opencl/queue.h"

namespace keener::opencl {

class Recipe::LaunchStep : public Step {
 public:
  explicit LaunchStep(Recipe&& recipe)
      : launches_(std::move(recipe.launches_)),
        spare_bytes_(std::move(recipe.spare_bytes_)),
        table_bytes_(recipe.table_bytes_) {}

  [[nodiscard]] std::size_t table_bytes() const override { return table_bytes_; }

  void run(const StepContext& context) const override {
    auto& queue = dynamic_cast<CommandQueue&>(*context.queue);
    for (const Launch& launch : launches_) {
      std::vector<Argument>& arguments = queue.new_arguments();
      bool is_aligned = launch.gains_from_alignment;
      for (const Array& array : launch.arrays) {
        const DeviceAddress start = start_of(array, context, queue);
        arguments.emplace_back(static_cast<cl_mem>(start.buffer));
        if (!launch.count) continue;
        const int64_t distance = start.byte_offset + array.byte_offset;
        arguments.emplace_back(static_cast<cl_ulong>(distance));
        is_aligned = is_aligned && distance % widest_access == 0;
      }
      if (launch.checks_indices) queue.watch(*this);
      if (launch.count) arguments.emplace_back(*launch.count);
      queue.launch(*launch.kernel, {launch.global_size, launch.local_size},
                   is_aligned ? Starts::aligned : Starts::anywhere);
    }
  }

 private:
  DeviceAddress start_of(const Array& array, const StepContext& context,
                         CommandQueue& queue) const {
    switch (array.space) {
      case Array::Space::operand: return context.on_device[array.index];
      case Array::Space::spare: return {queue.spare(array.index, spare_bytes_[array.index])};
      case Array::Space::own: break;
    }
    return {array.buffer.get()};
  }

  std::vector<Launch> launches_;
  std::vector<std::size_t> spare_bytes_;
  std::size_t table_bytes_;
};

KernelCall& KernelCall::pass(std::string_view name, Array array) {
  if (array) define(fmt::format("{}_type", name), array.type.name);
  arrays.push_back(std::move(array));
  return *this;
}

View Recipe::input(std::size_t index) const {
  if (!workload.has(index)) return {};
  const Operand& operand = workload.inputs[index];
  return {{machine.stored(operand.type), Array::Space::operand, index}, operand.layout};
}

View Recipe::output(std::size_t index) const {
  const Operand& operand = workload.outputs[index];
  return {{machine.stored(operand.type), Array::Space::operand, workload.inputs.size() + index},
          operand.layout};
}

std::shared_ptr<Constant> Recipe::constant(std::size_t input) const {
  return input < constants_.size() ? constants_[input] : nullptr;
}

View Recipe::spare(ElementType type, const Shape& shape) {
  spare_bytes_.push_back(checked_multiply(std::max<int64_t>(element_count(shape), 1), type.bytes));
  return {{type, Array::Space::spare, spare_bytes_.size() - 1}, Layout::dense(shape)};
}

Array Recipe::table(const Tensor& tensor) {
  table_bytes_ += tensor.byte_size();
  return {.type = ElementType::of(tensor.type()),
          .buffer = machine.context->allocate(tensor.byte_size(), tensor.data())};
}

void Recipe::add(const KernelCall& call, int64_t groups, int64_t count) {
  require_countable(count);
  launches_.push_back({machine.context->kernel(call.finish()),
                       call.arrays,
                       {static_cast<std::size_t>(groups * call.group_size())},
                       {static_cast<std::size_t>(call.group_size())},
                       static_cast<cl_int>(count),
                       call.checks_indices,
                       hardware().has_near_local_memory && call.vector() > 1});
}

void Recipe::add_custom(KernelSource source, std::vector<Array> arrays,
                        std::vector<std::size_t> global_size, std::vector<std::size_t> local_size) {
  launches_.push_back({machine.context->kernel(std::move(source)), std::move(arrays),
                       std::move(global_size), std::move(local_size)});
}

std::unique_ptr<Step> Recipe::finish() && { return std::make_unique<LaunchStep>(std::move(*this)); }

}  // namespace keener::opencl
