#include "tune/check.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "base/arithmetic.h"
#include "base/copy.h"
#include "base/denormals.h"
#include "ops/elements.h"
#include "ops/quantized_linear.h"

namespace keener {
namespace {

/// Memory for an operand, whatever its strides.
class Buffer {
 public:
  explicit Buffer(const Operand& operand) : layout_(operand.layout) {
    int64_t end = 1;
    for (std::size_t axis = 0; axis < layout_.rank(); ++axis) {
      const int64_t reach = std::max<int64_t>(layout_.shape[axis] - 1, 0) * layout_.strides[axis];
      (reach < 0 ? layout_.offset : end) += std::abs(reach);
    }
    memory_ = Tensor(operand.type, {layout_.offset + end});
  }

  void fill(std::minstd_rand& random, float low, float high) {
    Tensor floats(DataType::float32, memory_.shape());
    std::uniform_real_distribution<float> distribution(low, high);
    for (float& element : floats.values<float>()) element = distribution(random);
    memory_ = converted(floats, memory_.type());
  }

  [[nodiscard]] void* first() {
    return static_cast<std::byte*>(memory_.data()) + layout_.offset * size_of(memory_.type());
  }
  /// As a device that keeps halves would have them.
  void round_to_halves() {
    if (memory_.type() != DataType::float32) return;
    memory_ = converted(converted(memory_, DataType::float16), DataType::float32);
  }
  /// Where its first element is in a copy, which lasts as long as this does.
  DeviceAddress copy_to(DeviceMemory& memory) {
    copy_ = memory.store(memory_);
    return {copy_.get(),
            layout_.offset * static_cast<int64_t>(memory.element_bytes(memory_.type()))};
  }
  void copy_back(Queue& queue) {
    queue.download({copy_.get()}, memory_.data(), memory_.type(), memory_.shape()[0]);
  }
  [[nodiscard]] Tensor elements() const { return gather_elements(memory_, layout_); }
  /// The elements in the order of the memory, which is how a Constant has them.
  [[nodiscard]] Tensor stored() const {
    return memory_.reshaped(layout_.permuted(layout_.order()).shape);
  }

 private:
  Layout layout_;
  Tensor memory_;
  std::shared_ptr<void> copy_;
};

std::span<const Workload> links_of(const Workload& workload) {
  return workload.links.empty() ? std::span(&workload, 1) : std::span(workload.links);
}

struct Interval {
  float low;
  float high;
};

int64_t terms_in_sum(const Workload& linear) {
  const Layout& weights = linear.inputs[1].layout;
  return weights.size() /
         (plain_op(linear.op) == "MatMul" ? weights.shape.back() : weights.shape.front());
}

/// Values that keep each link's results near 1 in size, and away from where a function is singular.
Interval range_of(const Workload& link, std::size_t input) {
  const Operand& operand = link.inputs[input];
  // An image's number and a sequence's length, as any size allows them.
  if (operand.type == DataType::int64 && link.op == "RoiAlign") return {0, 0.5F};
  if (operand.type == DataType::int64 && link.op == "Recurrence") return {1, 1.5F};
  if (link.op.starts_with("Gather") && input == 1) {
    return {0, static_cast<float>(std::ranges::min(link.inputs[0].shape())) - 0.5F};
  }
  if (operand.type != DataType::float32) return {0, 100};
  if (link.op.ends_with("uantizeLinear") && input == 1) return {0.01F, 0.02F};
  if (is_quantized_linear(link.op) && input == QuantizedInput::scales) {
    // So that most results lie within a byte's range.
    const auto terms = static_cast<float>(terms_in_sum(link));
    return {0.02F / terms, 0.04F / terms};
  }
  if (plain_op(link.op) == "Chain") return {0.5F, 1.5F};
  const bool is_weights = input == 1 && (link.op.starts_with("Conv") || link.op == "MatMul");
  if (!is_weights) return {-1, 1};
  const float limit = 2 / std::sqrt(static_cast<float>(terms_in_sum(link)));
  return {-limit, limit};
}

/// A workload's inputs, in the forms that steps and references take.
struct Operands {
  Operands(const Workload& workload, bool are_halves) : are_halves(are_halves) {
    std::minstd_rand random;  // with its default seed
    for (const Workload& link : links_of(workload)) {
      for (std::size_t i = 0; i < link.inputs.size(); ++i) {
        if (!link.inputs[i].is_piped) add(link.inputs[i], range_of(link, i), random);
      }
    }
  }

  void add(const Operand& operand, Interval range, std::minstd_rand& random) {
    values.push_back(operand.value);
    addresses.push_back(values.back().data());
    constants.emplace_back();
    buffers.emplace_back();
    if (!operand || operand.value) return;
    Buffer& buffer = buffers.back().emplace(operand);
    buffer.fill(random, range.low, range.high);
    if (are_halves) buffer.round_to_halves();
    values.back() = buffer.elements();
    addresses.back() = buffer.first();
    if (operand.is_constant) constants.back() = std::make_shared<Constant>(buffer.stored());
  }

  bool are_halves;
  std::vector<std::optional<Buffer>> buffers;
  std::vector<Tensor> values;
  std::vector<void*> addresses;
  std::vector<std::shared_ptr<Constant>> constants;
};

Tensor reference_result(const Workload& workload, const std::vector<Tensor>& values) {
  if (workload.op == copy_op) return values[0];
  Tensor result;
  auto next = values.begin();
  for (const Workload& link : links_of(workload)) {
    std::vector<Tensor> inputs;
    inputs.reserve(link.inputs.size());
    for (const Operand& input : link.inputs) inputs.push_back(input.is_piped ? result : *next++);
    result =
        evaluate({.op = link.op, .outputs = {no_value}, .attributes = link.attributes}, inputs)[0];
  }
  return result;
}

Buffer unset_output(const Workload& workload) {
  // Far from any right answer, so that an element which the step leaves out is seen.
  constexpr float unset = 111;
  Buffer output(workload.outputs[0]);
  std::minstd_rand random;
  output.fill(random, unset, unset + 1);
  return output;
}

Tensor result_in(DeviceMemory& memory, const Workload& workload, const Step& step,
                 Operands& operands) {
  Buffer output = unset_output(workload);
  std::vector<DeviceAddress> addresses;
  for (std::optional<Buffer>& buffer : operands.buffers) {
    addresses.push_back(buffer ? buffer->copy_to(memory) : DeviceAddress());
  }
  addresses.push_back(output.copy_to(memory));
  Team team(1);
  const std::unique_ptr<Queue> queue = memory.open_queue();
  try {
    step.run({.team = team, .queue = queue.get(), .on_device = addresses});
    output.copy_back(*queue);
    // The indices are in range, so a fault would show in the result.
    std::ignore = queue->wait();
  } catch (...) {
    queue->abandon();
    throw;
  }
  return output.elements();
}

Tensor step_result(const Workload& workload, const Step& step, const Operands& operands,
                   int threads) {
  Buffer output = unset_output(workload);
  void* const address = output.first();

  Team team(threads);
  const auto stride =
      static_cast<std::size_t>(round_up(static_cast<int64_t>(step.scratch_bytes()), cache_line));
  const std::shared_ptr<void> scratch = allocate(stride * threads);
  const Team::Lease lease(team, ThreadPool::of_process());
  const FlushDenormals flush;
  step.run(
      {operands.addresses, {&address, 1}, team, static_cast<std::byte*>(scratch.get()), stride});
  return output.elements();
}

bool uses_bfloats(const Schedule& schedule) {
  return schedule.algorithm == Algorithm::bfloat16 ||
         std::ranges::any_of(schedule.links, uses_bfloats);
}

/// What is off in its last bit may round to the next level. So may a Rounding inside the workload,
/// whose levels can be further apart than the output's.
float most_steps_off(const Workload& workload) {
  const std::optional<Rounding> rounding = read_rounding(workload.attributes);
  const std::optional<Coding> output = Codings::of_output(workload.attributes);
  return rounding && output ? std::max(std::ceil(rounding->factor / output->scale), 1.0F) : 1;
}

/// `tolerance` is relative to the largest value, as the engine's promise is.
bool agree(const Workload& workload, float tolerance, const Tensor& found, const Tensor& expected) {
  if (workload.op.starts_with("Quantized") && is_byte(expected.type())) {
    return std::ranges::equal(
        widen<double>(found), widen<double>(expected),
        [most = most_steps_off(workload)](double x, double y) { return std::abs(x - y) <= most; });
  }
  if (expected.type() != DataType::float32) {
    return std::memcmp(found.data(), expected.data(), expected.byte_size()) == 0;
  }
  float largest = 0;
  for (const float value : expected.values<float>()) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return std::ranges::equal(found.values<float>(), expected.values<float>(), [&](float x, float y) {
    return x == y || std::abs(x - y) <= tolerance * largest || (std::isnan(x) && std::isnan(y));
  });
}

}  // namespace

bool Checker::is_right(const Workload& workload, const Schedule& schedule, Device& device) {
  DeviceMemory* const memory = device.own_memory();
  Operands operands(workload,
                    memory != nullptr && memory->element_bytes(DataType::float32) < sizeof(float));
  Tensor& expected = expected_[workload_key(workload)];
  if (!expected) expected = reference_result(workload, operands.values);
  const std::unique_ptr<Step> step = device.build(workload, schedule, operands.constants);
  const Tensor found = memory != nullptr
                           ? result_in(*memory, workload, *step, operands)
                           : step_result(workload, *step, operands, device.target().threads);
  const float tolerance = uses_bfloats(schedule) ? 3e-2F : operands.are_halves ? 2e-3F : 1e-4F;
  return agree(workload, tolerance, found, expected);
}

}  // namespace keener
