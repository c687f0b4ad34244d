#include "devices/vta/compiler/finish.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace keener::vta {
namespace {

/// One lane of the ALU, as the instruction set defines it.
std::int32_t finished(const Finish& finish, std::size_t channel, int64_t sum, int residual) {
  using Source = Finish::Line::Source;
  auto own = static_cast<std::int32_t>(finish.start[channel] + sum);
  for (const Finish::Line& line : finish.lines) {
    const int64_t right = line.source == Source::immediate  ? line.value
                          : line.source == Source::residual ? residual
                                                            : finish.constants[line.value][channel];
    std::int32_t& left = line.is_for_residual ? residual : own;
    EXPECT_TRUE(line.operation != Operation::shift || (right >= 0 && right < 32)) << right;
    const std::array<int64_t, 5> results{std::min<int64_t>(left, right),
                                         std::max<int64_t>(left, right), left + right,
                                         left >> (right & 31), left * right};
    left = static_cast<std::int32_t>(results[static_cast<int>(line.operation)]);
  }
  return own;
}

/// `nudge` moves the value before each rounding.
int exactly_finished(const SumMeaning& meaning, const Ending& ending, int64_t sum, int residual,
                     double nudge) {
  double value = static_cast<double>(sum + meaning.offset) * meaning.scale + meaning.bias;
  if (const auto rounding = ending.rounding) {
    value = std::round(std::clamp<double>(value + nudge, rounding->low, rounding->high)) *
            rounding->factor;
  }
  if (ending.residual)
    value += (residual - signed_zero(*ending.residual)) * double{ending.residual->scale};
  // Its fine levels are about 2^-10 of a step, where the residual's steps are like the output's.
  if (ending.residual) nudge *= 10 * std::max(1.0F, ending.residual->scale / ending.output.scale);
  const double level = std::round(value / ending.output.scale + nudge) + signed_zero(ending.output);
  return static_cast<int>(std::clamp<double>(level, ending.low, ending.high));
}

TEST(VtaFinish, RoundsAsExactArithmeticDoesExceptVeryNearAHalf) {
  constexpr double near = 3e-4;
  std::mt19937 random(1);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto power = [&](double low, double high) { return std::pow(10, between(low, high)); };
  const auto byte = [&] { return static_cast<int>(random() % 256) + INT8_MIN; };
  int unsaturated = 0;
  for (int trial = 0; trial < 600; ++trial) {
    Ending ending{.output = {static_cast<float>(power(-1, 1)), byte(), true}};
    if (trial % 5 == 0) ending.low = ending.output.zero;
    if (trial % 2 == 0) ending.residual = {static_cast<float>(power(-1, 1)), byte() + 128, false};
    if (trial % 3 == 0) ending.rounding = {-100, 155, static_cast<float>(power(-1, 1))};
    // The later trials have the scales and biases of dead, or wild, channels.
    const bool is_wild = trial >= 400;
    std::vector<SumMeaning> channels(4);
    for (SumMeaning& meaning : channels) {
      meaning = {1000 * int64_t{byte()},
                 (is_wild ? power(-12, 4) : power(-5, -1.5)) * (byte() < -90 ? -1 : 1),
                 between(-1, 1) * (is_wild ? power(0, 6) : 50), std::llround(power(3, 9))};
    }
    if (trial % 7 == 0) channels[0].scale = 0;
    const Finish finish = finish_sums(channels, ending);
    ASSERT_LE(std::ssize(finish.constants), Finish::most_constants);

    for (int sample = 0; sample < 200; ++sample) {
      const SumMeaning& meaning = channels[sample % channels.size()];
      const auto reach = static_cast<double>(meaning.reach);
      const double wanted =
          meaning.scale == 0 || sample % 9 == 0
              ? between(-2 * reach, 2 * reach)
              : (between(-300, 300) * ending.output.scale - meaning.bias) / meaning.scale;
      const int64_t sum = std::llround(std::clamp(wanted, -reach, reach)) - meaning.offset;
      const int residual = byte();
      const int found = finished(finish, sample % channels.size(), sum, residual);
      const double nudge = is_wild ? 10 * near : near;
      ASSERT_GE(found, exactly_finished(meaning, ending, sum, residual, -nudge)) << trial;
      ASSERT_LE(found, exactly_finished(meaning, ending, sum, residual, nudge)) << trial;
      unsaturated += found > ending.low && found < ending.high ? 1 : 0;
    }
  }
  EXPECT_GT(unsaturated, 30'000);
}

TEST(VtaFinish, RefusesAScaleThatIsNotFinite) {
  EXPECT_ANY_THROW(finish_sums(std::vector{SumMeaning{.scale = NAN, .reach = 1}}, Ending()));
}

}  // namespace
}  // namespace keener::vta
