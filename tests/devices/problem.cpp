#include "devices/problem.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "base/copy.h"
#include "devices/operands.h"
#include "ops/elements.h"

namespace keener::test {

Problem problem_of(const Case& made, Arithmetic arithmetic, Random& random) {
  Problem problem{.workload = {made.op, made.attributes}, .tolerance = made.tolerance};
  for (const CaseInput& input : made.inputs) {
    Operand& operand = problem.workload.inputs.emplace_back();
    Tensor& value = problem.values.emplace_back(input.value ? input.value : input.contents);
    if (input.type == DataType::undefined) continue;
    const bool is_dense = input.is_constant || input.is_dense;
    operand = {input.type,
               is_dense ? Layout::dense(input.shape) : any_layout(random, input.shape, true),
               input.is_constant, input.value};
    if (!value) value = any_value(random, input, operand.layout);
    // With values that bfloat16 holds, only the order of the sums differs from the reference.
    if (arithmetic == Arithmetic::bfloats)
      value = converted(converted(value, DataType::bfloat16), input.type);
  }
  const Node node{.op = made.op, .outputs = {no_value}, .attributes = made.attributes};
  problem.expected = made.op == copy_op ? problem.values[0] : evaluate(node, problem.values)[0];
  problem.workload.outputs = {{problem.expected.type(), Layout::dense(problem.expected.shape())}};
  return problem;
}

Fitted fitted_to(const Terms& terms, const Problem& problem, Random& random) {
  Fitted fitted{problem.workload, problem.values};
  Workload& workload = fitted.workload;
  const Shape& shape = problem.expected.shape();
  workload.outputs[0].layout = workload.op == copy_op ? any_layout(random, shape, false)
                                                      : any_output_layout(random, shape, terms);
  for (std::size_t i = 0; i < workload.inputs.size(); ++i) {
    Operand& operand = workload.inputs[i];
    Tensor& value = fitted.values[i];
    if (i < terms.inputs.size() && terms.inputs[i]) {
      operand.layout = *terms.inputs[i];
      operand.is_constant = false;
      value = gather_elements(value, Layout::dense(value.shape()).broadcast_to(operand.shape()));
    }
    fitted.constants.push_back(operand.is_constant ? std::make_shared<Constant>(value.clone())
                                                   : nullptr);
  }
  return fitted;
}

bool same_bits(const Tensor& left, const Tensor& right) {
  return left.shape() == right.shape() &&
         std::memcmp(left.data(), right.data(), left.byte_size()) == 0;
}

testing::AssertionResult is_close(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (same_bits(actual, expected)) return testing::AssertionSuccess();
  if (expected.type() != DataType::float32) {
    const auto is_near = [&](double x, double y) { return std::abs(x - y) <= tolerance; };
    return tolerance >= 1 &&
                   std::ranges::equal(widen<double>(actual), widen<double>(expected), is_near)
               ? testing::AssertionSuccess()
               : testing::AssertionFailure() << "bits differ";
  }
  const float* got = actual.values<float>().data();
  const float* wanted = expected.values<float>().data();
  for (std::size_t i = 0, count = expected.size(); i < count; ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const double allowed = tolerance * (1 + std::abs(wanted[i]));
    if (std::isfinite(wanted[i]) && std::abs(got[i] - wanted[i]) <= allowed) continue;
    return testing::AssertionFailure()
           << "element " << i << " is " << got[i] << ", not " << wanted[i] << " +- " << allowed;
  }
  return testing::AssertionSuccess();
}

int rounds() {
  const char* text = std::getenv("KEENER_CASE_ROUNDS");
  return text != nullptr ? std::stoi(text) : 1;
}

}  // namespace keener::test
