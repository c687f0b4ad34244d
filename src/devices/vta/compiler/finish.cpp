// MUL keeps 32 bits of a product, which one multiplier would have to share with a sum of up to 20.
// So a sum is clamped to where its result varies, and centred there. It is then multiplied twice,
// with a shift between, by a pair whose product is the scale to about 22 bits.
#include "devices/vta/compiler/finish.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"

namespace keener::vta {
namespace {

using Source = Finish::Line::Source;

/// Larger sums are first shifted down to this, which leaves their multiplier 9.
constexpr int widest_sum_bits = 22;
/// Between the two multiplications. It is also about the size of the second multiplier.
constexpr int middle_shift = 8;
/// The levels to which a sum is rounded where a residual is still to be added.
constexpr int fine_level_bits = 19;
/// So that a sum less its centre cannot wrap.
constexpr int64_t longest_reach = int64_t{1} << 30;

/// The most fraction bits that an accumulator has room for, beside values of up to `magnitude`.
int fraction_bits_beside(double magnitude) {
  return 31 - std::bit_width(static_cast<std::uint64_t>(magnitude) + 2);
}

std::int32_t fixed(double value, int fraction_bits) {
  return static_cast<std::int32_t>(std::llround(std::ldexp(value, fraction_bits)));
}

class FinishWriter {
 public:
  explicit FinishWriter(int64_t channels) : finish_{Channels(channels)} {}

  Finish& result() { return finish_; }

  void apply(Operation operation, Channels values, bool is_for_residual = false) {
    const std::int32_t first = values.front();
    if (std::ranges::count(values, first) < std::ssize(values) ||
        first != static_cast<std::int16_t>(first)) {
      const int index = static_cast<int>(finish_.constants.size());
      finish_.lines.push_back({operation, Source::constant, index, is_for_residual});
      finish_.constants.push_back(std::move(values));
    } else if (first != (operation == Operation::multiply ? 1 : 0) || operation < Operation::add) {
      finish_.lines.push_back({operation, Source::immediate, first, is_for_residual});
    }
  }

  void apply(Operation operation, std::int32_t value, bool is_for_residual = false) {
    apply(operation, Channels(finish_.start.size(), value), is_for_residual);
  }

  /// For results that lie in `found`, before rounding.
  void clamp_if_needed(std::pair<double, double> found, int low, int high) {
    constexpr double surely_rounds_back = 0.25;
    if (found.first < low - surely_rounds_back) apply(Operation::maximum, low);
    if (found.second > high + surely_rounds_back) apply(Operation::minimum, high);
  }

 private:
  Finish finish_;
};

/// What sums are rounded to: value / unit + zero, from `low` to `high`.
struct Levels {
  double unit = 1;
  int zero = 0;
  int low = 0;
  int high = 0;
};

/// Where one channel's level varies: it is `level + slope * x`, for x from `least` to `most`, where
/// x is the sum less `centre`.
struct Ramp {
  int64_t centre = 0;
  int64_t least = 0;
  int64_t most = 0;
  double level = 0;
  double slope = 0;

  [[nodiscard]] int64_t half_width() const { return std::max(-least, most); }
  [[nodiscard]] double at(int64_t x) const { return level + slope * static_cast<double>(x); }
};

Ramp ramp_of(const SumMeaning& sum, const Levels& levels) {
  const double slope = sum.scale / levels.unit;
  const double at_zero = sum.bias / levels.unit + levels.zero;
  if (!std::isfinite(slope) || !std::isfinite(at_zero)) {
    fail(ErrorKind::unsupported, "a scale or a bias is not finite, which the VTA cannot follow");
  }
  Ramp ramp;
  if (slope != 0) {
    const auto reach = static_cast<double>(std::min(sum.reach, longest_reach));
    const auto sum_at = [&](double level) {
      return std::clamp((level - at_zero) / slope, -reach, reach);
    };
    const auto [first, last] = std::minmax({sum_at(levels.low), sum_at(levels.high)});
    ramp.centre = std::llround(sum_at((levels.low + levels.high) / 2.0));
    ramp.least = static_cast<int64_t>(std::floor(first)) - ramp.centre;
    ramp.most = static_cast<int64_t>(std::ceil(last)) - ramp.centre;
  }
  // A steeper one, or a centre further out, would only saturate the more.
  const double steepest = levels.high - levels.low + 1;
  ramp.slope = std::clamp(slope, -steepest, steepest);
  ramp.level = at_zero + slope * static_cast<double>(ramp.centre);
  if (ramp.slope != slope || ramp.half_width() == 0) {
    ramp.level = std::clamp<double>(ramp.level, levels.low, levels.high);
  }
  return ramp;
}

struct Multipliers {
  std::int32_t first = 0;
  std::int32_t second = 1;
};

/// The pair with the least error for sums of up to `largest`. A larger second offers another chance
/// of a close product, but magnifies what the middle shift drops.
Multipliers factors_of(double product, int64_t largest) {
  const int64_t room = INT32_MAX / largest;
  const double fewest = std::max(std::ceil(std::abs(product) / static_cast<double>(room)), 1.0);
  Multipliers best;
  double least_error = INFINITY;
  for (auto second = static_cast<std::int32_t>(fewest); second / 2.0 < least_error; ++second) {
    const double first = std::nearbyint(product / second);
    const double miss = std::abs(first * second - product) * static_cast<double>(largest);
    const double error = std::ldexp(miss, -middle_shift) + second / 2.0;
    if (error >= least_error) continue;
    least_error = error;
    best = {static_cast<std::int32_t>(first), second};
  }
  return best;
}

/// Returns the lowest and the highest level, which pass the bounds by up to one sum's worth.
std::pair<double, double> round_to_levels(FinishWriter& writer,
                                          std::span<const SumMeaning> channels,
                                          const Levels& levels) {
  std::vector<Ramp> ramps;
  std::pair<double, double> found(INFINITY, -INFINITY);
  for (const SumMeaning& sum : channels) {
    const Ramp& ramp = ramps.emplace_back(ramp_of(sum, levels));
    found = std::minmax({std::min(found.first, ramp.level), std::max(found.second, ramp.level),
                         ramp.at(ramp.least), ramp.at(ramp.most)});
    writer.result().start[ramps.size() - 1] = static_cast<std::int32_t>(sum.offset - ramp.centre);
  }
  // The margin is for the multipliers' error.
  const int bits = fraction_bits_beside(1.01 * std::max(-found.first, found.second));

  Channels least, most, early_shifts, firsts, seconds, offsets;  // NOLINT(*-isolate-declaration)
  for (const Ramp& ramp : ramps) {
    const int width = std::bit_width(static_cast<std::uint64_t>(ramp.half_width()));
    const int early_shift = std::max(width - widest_sum_bits, 0);
    const double product = std::ldexp(ramp.slope, early_shift + middle_shift + bits);
    const auto [first, second] =
        width > 0 ? factors_of(product, (ramp.half_width() >> early_shift) + 1) : Multipliers();
    least.push_back(static_cast<std::int32_t>(ramp.least));
    most.push_back(static_cast<std::int32_t>(ramp.most));
    early_shifts.push_back(early_shift);
    firsts.push_back(first);
    seconds.push_back(second);
    // Shifts round down, on average by half of what they keep.
    offsets.push_back(fixed(ramp.level + 0.5, bits) + second / 2);
  }
  writer.apply(Operation::maximum, std::move(least));
  writer.apply(Operation::minimum, std::move(most));
  writer.apply(Operation::shift, std::move(early_shifts));
  writer.apply(Operation::multiply, std::move(firsts));
  writer.apply(Operation::shift, middle_shift);
  writer.apply(Operation::multiply, std::move(seconds));
  writer.apply(Operation::add, std::move(offsets));
  writer.apply(Operation::shift, bits);
  return found;
}

/// The least and the most that integers stand for, in the output's steps.
std::pair<double, double> steps_of(const Levels& levels, const Coding& output) {
  const double factor = levels.unit / output.scale;
  return std::minmax({(levels.low - levels.zero) * factor, (levels.high - levels.zero) * factor});
}

Levels levels_of(const Coding& coding) {
  return {coding.scale, signed_zero(coding), INT8_MIN, INT8_MAX};
}

/// From accumulators that hold `levels`, to the output's bytes.
void rescale(FinishWriter& writer, const Levels& levels, const Ending& ending) {
  const Levels residual = ending.residual ? levels_of(*ending.residual) : Levels{.unit = 0};
  const auto [own_low, own_high] = steps_of(levels, ending.output);
  const auto [residual_low, residual_high] = steps_of(residual, ending.output);
  const int zero = signed_zero(ending.output);
  const std::pair found(own_low + residual_low + zero, own_high + residual_high + zero);
  // Terms may wrap on the way, so long as their total does not.
  const int bits = fraction_bits_beside(1.01 * std::max(-found.first, found.second));
  const std::int32_t factor = fixed(levels.unit / ending.output.scale, bits);
  const std::int32_t residual_factor = fixed(residual.unit / ending.output.scale, bits);

  writer.apply(Operation::multiply, factor);
  if (ending.residual) {
    writer.apply(Operation::multiply, residual_factor, /*is_for_residual=*/true);
    writer.result().lines.push_back({Operation::add, Source::residual});
  }
  writer.apply(Operation::add,
               static_cast<std::int32_t>(fixed(zero + 0.5, bits) - int64_t{factor} * levels.zero -
                                         int64_t{residual_factor} * residual.zero));
  writer.apply(Operation::shift, bits);
  writer.clamp_if_needed(found, ending.low, ending.high);
}

/// Fine enough to leave the final rounding alone, and wide enough for any residual to bring back.
Levels fine_levels(const Ending& ending, const Coding& residual) {
  const auto [least, most] = steps_of(levels_of(residual), ending.output);
  const double low = ending.low - signed_zero(ending.output) - most - 1;
  const double high = ending.high - signed_zero(ending.output) - least + 1;
  const int bits = fraction_bits_beside(std::max(-low, high)) - (31 - fine_level_bits);
  return {std::ldexp(double{ending.output.scale}, -bits), 0, fixed(low, bits), fixed(high, bits)};
}

}  // namespace

Finish finish_sums(std::span<const SumMeaning> channels, const Ending& ending) {
  FinishWriter writer(std::ssize(channels));
  const auto round_to = [&](const Levels& levels) {
    writer.clamp_if_needed(round_to_levels(writer, channels, levels), levels.low, levels.high);
  };
  if (ending.rounding) {
    const auto [low, high, factor] = *ending.rounding;
    Levels levels{1, 0, static_cast<int>(std::nearbyint(low)),
                  static_cast<int>(std::nearbyint(high))};
    round_to(levels);
    levels.unit = factor;
    rescale(writer, levels, ending);
  } else if (ending.residual) {
    const Levels levels = fine_levels(ending, *ending.residual);
    round_to(levels);
    rescale(writer, levels, ending);
  } else {
    round_to({ending.output.scale, signed_zero(ending.output), ending.low, ending.high});
  }
  return std::move(writer.result());
}

Finish finish_bytes(const Coding& input, int64_t channels, const Ending& ending) {
  FinishWriter writer(channels);
  rescale(writer, levels_of(input), ending);
  return std::move(writer.result());
}

}  // namespace keener::vta
