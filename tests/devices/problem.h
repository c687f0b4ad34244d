#pragma once

#include <gtest/gtest.h>

#include "devices/cases.h"
#include "runtime/device.h"

namespace keener::test {

/// A case with its values, before any device has seen it.
struct Problem {
  Workload workload;
  std::vector<Tensor> values;
  Tensor expected;
  double tolerance = 0;
};

Problem problem_of(const Case& made, Arithmetic arithmetic, Random& random);

/// A problem's operands, brought to one device's terms as a plan would bring them.
struct Fitted {
  Workload workload;
  std::vector<Tensor> values;
  /// Null for an input that is not one.
  std::vector<std::shared_ptr<Constant>> constants;
};

Fitted fitted_to(const Terms& terms, const Problem& problem, Random& random);

bool same_bits(const Tensor& left, const Tensor& right);
testing::AssertionResult is_close(const Tensor& actual, const Tensor& expected, double tolerance);

/// KEENER_CASE_ROUNDS multiplies the number of cases, for a longer search.
int rounds();

}  // namespace keener::test
