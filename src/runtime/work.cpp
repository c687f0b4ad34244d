#include "runtime/work.h"

#include <algorithm>

#include "ops/formula.h"
#include "ops/quantized_linear.h"
#include "runtime/geometry.h"

namespace keener {
namespace {

double elements_in(const Operand& operand) {
  return operand ? static_cast<double>(distinct_elements(operand.layout)) : 0;
}

double bytes_in(const Operand& operand) {
  return operand ? elements_in(operand) * static_cast<double>(size_of(operand.type)) : 0;
}

/// Of the products that the direct algorithm does.
double share_of_products(Algorithm algorithm) {
  constexpr double paired_share = 2.0 / 3;
  switch (algorithm) {
    case Algorithm::paired: return paired_share;
    case Algorithm::winograd2: return 16.0 / 36;
    case Algorithm::winograd4:
    case Algorithm::winograd4_compact: return 36.0 / 144;
    case Algorithm::winograd4_paired: return 36.0 / 144 * paired_share;
    default: return 1;
  }
}

double operations_of(const Workload& workload, const Schedule& schedule) {
  const auto size = [](const Operand& operand) {
    return static_cast<double>(operand.layout.size());
  };
  const auto last = [](const Operand& operand) {
    return static_cast<double>(operand.shape().back());
  };
  const std::vector<Operand>& inputs = workload.inputs;
  const std::string_view op = plain_op(workload.op);
  const double outputs = size(workload.outputs[0]);
  if (op == copy_op || op == upload_op || op == download_op || op.starts_with("Gather")) return 0;
  if (op == "Conv" || op == "ConvTranspose") {
    const double each =
        size(inputs[1]) / static_cast<double>(std::max<int64_t>(inputs[1].shape()[0], 1));
    return 2 * (op == "Conv" ? outputs : size(inputs[0])) * each *
           share_of_products(schedule.algorithm);
  }
  if (op == "MatMul") return 2 * outputs * last(inputs[0]) * share_of_products(schedule.algorithm);
  if (op == "ScaledAttention") {
    const auto scores = static_cast<double>(element_count(attention_scores_shape(workload)));
    return 2 * scores * (last(inputs[AttentionInput::queries]) + last(workload.outputs[0]));
  }
  if (op == "Recurrence") {
    // Each step of each sequence goes through all the hidden weights.
    return 2 * size(inputs[0]) * last(inputs[1]);
  }
  if (op == "Chain") return outputs * static_cast<double>(read_program(workload.attributes).size());
  if (op.ends_with("Pool")) {
    return outputs *
           static_cast<double>(element_count(workload.attributes.integers("kernel_shape")));
  }
  return inputs.empty() ? outputs : std::max(outputs, elements_in(inputs[0]));
}

}  // namespace

Work work_of(const Workload& workload, const Schedule& schedule) {
  Work work;
  if (is_quantized_linear(workload.op)) work.arithmetic = "int8";
  if (schedule.algorithm == Algorithm::bfloat16) work.arithmetic = "bf16";
  if (workload.links.empty()) work.operations = operations_of(workload, schedule);
  for (std::size_t link = 0; link < workload.links.size(); ++link) {
    const Work own = work_of(workload.links[link], schedule.links.at(link));
    work.operations += own.operations;
    if (own.arithmetic != "f32") work.arithmetic = own.arithmetic;
  }

  const double written = bytes_in(workload.outputs[0]);
  // A transfer's two operands are one buffer.
  if (schedule.algorithm == Algorithm::transfer) return {.bytes = written};
  for (const Operand& output : workload.outputs) work.bytes += bytes_in(output);
  for (const Operand& input : workload.inputs) {
    // Of a table, only what is picked is read.
    work.bytes +=
        workload.op.starts_with("Gather") ? std::min(bytes_in(input), written) : bytes_in(input);
  }
  return work;
}

}  // namespace keener
