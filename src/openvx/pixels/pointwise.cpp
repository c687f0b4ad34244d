#include "openvx/pixels/pointwise.h"

#include "openvx/pixels/common.h"

namespace keener::kernels::KEENER_ISA {
namespace {

using vx::PointJob;
using Loop = vx::PointLoops::Loop;

/// `formula(job, left, right)` gives one pixel.
template <typename Left, typename Right, auto formula>
void each_pixel(const PointJob& shared, const void* left, const void* right, int64_t count,
                void* target) {
  // A copy, which the compiler knows that no store changes.
  const PointJob job = shared;
  auto* __restrict results = static_cast<decltype(formula(job, Left{}, Right{}))*>(target);
  for (int64_t x = 0; x < count; ++x) {
    results[x] =
        formula(job, static_cast<const Left*>(left)[x], static_cast<const Right*>(right)[x]);
  }
}

template <auto formula>
constexpr Loop on_bytes = each_pixel<uint8_t, uint8_t, formula>;
template <auto formula>
constexpr Loop on_words = each_pixel<int16_t, int16_t, formula>;

/// For a formula that takes either depth on either side.
template <auto formula>
Loop on_any(const PointJob& job) {
  if (job.is_left_wide) {
    return job.is_right_wide ? on_words<formula> : each_pixel<int16_t, uint8_t, formula>;
  }
  return job.is_right_wide ? each_pixel<uint8_t, int16_t, formula> : on_bytes<formula>;
}

template <typename Pixel>
Pixel distance(const PointJob& /*job*/, Pixel left, Pixel right) {
  const auto span = static_cast<Pixel>(most(left, right) - least(left, right));
  if constexpr (sizeof(Pixel) == 1) return span;
  return static_cast<Pixel>(least<uint16_t>(span, INT16_MAX));
}

/// Saturation is worked out in the pixels' own width, which keeps a vector full.
template <typename Pixel, bool subtracts, bool saturates>
Pixel sum(const PointJob& /*job*/, Pixel left, Pixel right) {
  if constexpr (saturates && sizeof(Pixel) == 1) {
    right = least<uint8_t>(right, subtracts ? left : ~left);
  }
  const auto wrapped = static_cast<Pixel>(subtracts ? left - right : left + right);
  if constexpr (!saturates || sizeof(Pixel) == 1) return wrapped;
  const auto signs = static_cast<Pixel>((left ^ wrapped) & (right ^ (subtracts ? left : wrapped)));
  return signs < 0 ? static_cast<Pixel>(left >> 15 ^ INT16_MAX) : wrapped;
}

template <bool subtracts, bool saturates>
Loop sum_loop(const PointJob& job) {
  return job.is_target_wide ? on_any<sum<int16_t, subtracts, saturates>>(job)
                            : on_bytes<sum<uint8_t, subtracts, saturates>>;
}

/// Floats are exact enough for bytes and a scale of up to 1, and twice as many fit a vector.
template <typename Target, bool saturates, bool rounds>
Target small_product(const PointJob& job, uint8_t left, uint8_t right) {
  const float exact = static_cast<float>(static_cast<uint16_t>(left * right)) * job.scale;
  const auto whole = static_cast<int32_t>(rounds ? __builtin_rintf(exact) : exact);
  return saturates ? saturated<Target>(whole) : static_cast<Target>(whole);
}

template <typename Target, bool saturates, bool rounds>
Target product(const PointJob& job, int16_t left, int16_t right) {
  constexpr double period = 1 << 16;
  double exact = static_cast<double>(left * right) * job.scale;
  if (rounds) exact = __builtin_rint(exact);
  // Either way, it then fits an integer.
  exact = saturates ? bounded(exact, -period, period)
                    : exact - __builtin_trunc(exact / period) * period;
  const auto whole = static_cast<int32_t>(exact);
  return saturates ? saturated<Target>(whole) : static_cast<Target>(whole);
}

template <typename Target, bool saturates, bool rounds>
Loop product_loop(const PointJob& job) {
  const bool is_small = !job.is_left_wide && !job.is_right_wide && job.scale <= 1;
  if (is_small) return on_bytes<small_product<Target, saturates, rounds>>;
  return on_any<product<Target, saturates, rounds>>(job);
}

template <typename Target>
Loop product_loop(const PointJob& job) {
  if (job.saturates) {
    return job.rounds ? product_loop<Target, true, true>(job)
                      : product_loop<Target, true, false>(job);
  }
  return job.rounds ? product_loop<Target, false, true>(job)
                    : product_loop<Target, false, false>(job);
}

uint8_t both(const PointJob& /*job*/, uint8_t left, uint8_t right) { return left & right; }
uint8_t either(const PointJob& /*job*/, uint8_t left, uint8_t right) { return left | right; }
uint8_t just_one(const PointJob& /*job*/, uint8_t left, uint8_t right) { return left ^ right; }
uint8_t inverse(const PointJob& /*job*/, uint8_t pixel, uint8_t /*same*/) { return ~pixel; }

int16_t length(const PointJob& /*job*/, int16_t x, int16_t y) {
  const uint32_t square = static_cast<uint32_t>(x * x) + static_cast<uint32_t>(y * y);
  const auto within = static_cast<int32_t>(least<uint32_t>(square, INT16_MAX * INT16_MAX));
  const auto root = static_cast<int32_t>(__builtin_sqrtf(static_cast<float>(within)));
  // The float's root is near enough that rounding up or not is all that is left to decide.
  return static_cast<int16_t>(within - root * root > root ? root + 1 : root);
}

/// A full turn is 256.
uint8_t direction(const PointJob& /*job*/, int16_t x, int16_t y) {
  const float across = __builtin_fabsf(x);
  const float down = __builtin_fabsf(y);
  const float slope = least(across, down) / most(most(across, down), 1.0F);
  // A least-squares fit of atan on [0, 1], in these units, to within 0.004 of one.
  const float square = slope * slope;
  float angle = slope * (40.714F + square * (-13.101F + square * (5.992F + square * -1.609F)));
  angle = down > across ? 64 - angle : angle;
  angle = x < 0 ? 128 - angle : angle;
  angle = y < 0 ? 256 - angle : angle;
  return static_cast<uint8_t>(static_cast<int32_t>(angle + 0.5F));  // NOLINT(*-roundings)
}

int16_t widened(const PointJob& job, uint8_t pixel, uint8_t /*same*/) {
  return static_cast<int16_t>(pixel << (job.shift & 15));
}

template <bool saturates>
uint8_t narrowed(const PointJob& job, int16_t pixel, int16_t /*same*/) {
  const auto shifted = static_cast<int16_t>(pixel >> (-job.shift & 15));
  return saturates ? saturated<uint8_t>(shifted) : static_cast<uint8_t>(shifted);
}

/// Against the usual direction, which is rare.
template <typename Target>
Target shifted_back(const PointJob& job, int16_t pixel, int16_t /*same*/) {
  const int32_t shifted = job.shift > 0 ? pixel * (1 << job.shift) : pixel >> -job.shift;
  return job.saturates ? saturated<Target>(shifted) : static_cast<Target>(shifted);
}

Loop shift_loop(const PointJob& job) {
  if (job.is_target_wide) {
    return job.shift >= 0 && job.shift < 8 ? on_bytes<widened> : on_bytes<shifted_back<int16_t>>;
  }
  if (job.shift > 0) return on_words<shifted_back<uint8_t>>;
  return job.saturates ? on_words<narrowed<true>> : on_words<narrowed<false>>;
}

template <typename Pixel>
Pixel entry(const PointJob& job, Pixel pixel, Pixel /*same*/) {
  return static_cast<const Pixel*>(
      job.table)[bounded<int>(pixel, job.lowest, job.highest) - job.lowest];
}

void look_up_all_bytes(const PointJob& job, const void* source, const void* /*same*/, int64_t count,
                       void* target) {
  map_bytes(static_cast<const uint8_t*>(job.table), static_cast<const uint8_t*>(source), count,
            static_cast<uint8_t*>(target));
}

template <typename Pixel>
uint8_t is_within(const PointJob& job, Pixel pixel, Pixel /*same*/) {
  // AVX2 cannot order unsigned bytes in one step, but has their least and most.
  const Pixel raised = most(pixel, static_cast<Pixel>(job.lowest));
  const Pixel lowered = least(pixel, static_cast<Pixel>(job.highest));
  return raised == lowered ? job.when_true : job.when_false;
}

uint8_t blend(const PointJob& job, uint8_t left, uint8_t right) {
  // In this form, equal pixels stay as they are.
  const float mixed = job.scale * static_cast<float>(left - right) + static_cast<float>(right);
  return static_cast<uint8_t>(static_cast<int32_t>(mixed));
}

Loop choose_point_loop(const PointJob& job) {
  using enum vx::PointOperation;
  const bool is_wide = job.is_left_wide;
  switch (job.operation) {
    case absolute_difference:
      return is_wide ? on_words<distance<int16_t>> : on_bytes<distance<uint8_t>>;
    case add: return job.saturates ? sum_loop<false, true>(job) : sum_loop<false, false>(job);
    case subtract: return job.saturates ? sum_loop<true, true>(job) : sum_loop<true, false>(job);
    case multiply:
      return job.is_target_wide ? product_loop<int16_t>(job) : product_loop<uint8_t>(job);
    case bitwise_and: return on_bytes<both>;
    case bitwise_or: return on_bytes<either>;
    case bitwise_xor: return on_bytes<just_one>;
    case bitwise_not: return on_bytes<inverse>;
    case magnitude: return on_words<length>;
    case phase: return on_words<direction>;
    case shift: return shift_loop(job);
    case look_up:
      if (is_wide) return on_words<entry<int16_t>>;
      return job.highest == UINT8_MAX ? look_up_all_bytes : on_bytes<entry<uint8_t>>;
    case threshold: return is_wide ? on_words<is_within<int16_t>> : on_bytes<is_within<uint8_t>>;
    case weighted_average: break;
  }
  return on_bytes<blend>;
}

constexpr vx::PointLoops point_loops{choose_point_loop};

}  // namespace
}  // namespace keener::kernels::KEENER_ISA

KEENER_EXPORT_LOOPS(PointLoops, point_loops)
