#include "devices/vta/compiler/ending.h"

#include <algorithm>
#include <cmath>

#include "ops/formula.h"
#include "ops/quantized_linear.h"

namespace keener::vta {
namespace {

/// Two terms of 8 bits, each times this and 2^9 for the fraction, fit an accumulator.
constexpr float coarsest_term = 1 << 12;

bool is_within_reach(float step, const Coding& output) {
  return std::abs(step / output.scale) <= coarsest_term;
}

/// False unless it is a clamp, or nothing at all.
bool apply_formula(const Formula& formula, Ending& ending) {
  if (formula.function == Function::identity) return true;
  if (formula.function != Function::clamp || !(formula.alpha <= formula.beta)) return false;
  const auto level = [&](float bound) {
    const float steps = std::nearbyint(bound / ending.output.scale);
    return static_cast<int>(std::clamp<float>(
        steps + static_cast<float>(signed_zero(ending.output)), INT8_MIN, INT8_MAX));
  };
  for (int* bound : {&ending.low, &ending.high}) {
    *bound = std::clamp(*bound, level(formula.alpha), level(formula.beta));
  }
  return true;
}

std::optional<Ending> with_codings(const Attributes& attributes,
                                   std::optional<std::size_t> residual_input) {
  const std::optional<Coding> output = Codings::of_output(attributes);
  if (!output) return std::nullopt;
  Ending ending{.output = *output};
  if (!residual_input) return ending;
  ending.residual = Codings::of_input(attributes, *residual_input);
  if (!ending.residual || !is_within_reach(ending.residual->scale, *output)) return std::nullopt;
  return ending;
}

}  // namespace

std::optional<Ending> Ending::of_sums(const Attributes& attributes, bool has_residual) {
  std::optional<Ending> ending = with_codings(
      attributes, has_residual ? std::optional(Epilogue::residual_input) : std::nullopt);
  const auto [activation, residual_last] = Epilogue::read(attributes);
  if (!ending || (has_residual && residual_last) || !apply_formula(activation, *ending)) return {};
  const std::optional<Rounding> rounding = ending->rounding = read_rounding(attributes);
  if (rounding &&
      !(is_within_reach(rounding->factor, ending->output) && rounding->low <= rounding->high)) {
    return std::nullopt;
  }
  return ending;
}

std::optional<Ending> Ending::of_chain(const Attributes& attributes, std::size_t inputs) {
  const bool adds = inputs == 2;
  std::optional<Ending> ending = with_codings(attributes, adds ? std::optional(1) : std::nullopt);
  const std::optional<Coding> first = Codings::of_input(attributes, 0);
  if (inputs > 2 || !ending || !first || !is_within_reach(first->scale, ending->output)) return {};

  const std::vector<kernels::Instruction> program = read_program(attributes);
  const auto& [formula, x, y] = program.front();
  if (adds && (formula.function != Function::add || x == y)) return std::nullopt;
  for (int line = adds ? 1 : 0; line < std::ssize(program); ++line) {
    const bool reads_latest = std::cmp_equal(program[line].x + 1, inputs + line);
    if (!reads_latest || !apply_formula(program[line].formula, *ending)) return std::nullopt;
  }
  return ending;
}

}  // namespace keener::vta
