// The kernels in which each pixel depends only on the pixels at its own place.
#include "openvx/pixels/pointwise.h"

#include <cmath>

#include "openvx/graph/validation.h"
#include "openvx/nodes/kernels.h"

namespace keener::vx {
namespace {

/// The indices of a kernel's images. With one input, `right` is `left`.
struct Places {
  int left = 0;
  int right = 1;
  int target = 2;
};

bool is_wide(const Call& call, int index) { return call.form(index).format == VX_DF_IMAGE_S16; }

bool saturates(const Call& call, int policy) {
  return call.value<vx_enum>(policy) == VX_CONVERT_POLICY_SATURATE;
}

RowWork on_pixels(const Call& call, PointJob job, Places places = {}) {
  job.is_left_wide = is_wide(call, places.left);
  job.is_right_wide = is_wide(call, places.right);
  job.is_target_wide = is_wide(call, places.target);
  const PointLoops::Loop loop = loops<PointLoops>().choose(job);
  return {[job, places, loop, width = call.image(places.target).width()](const Band& band) {
    for (int64_t y = band.rows.begin; y < band.rows.end; ++y) {
      loop(job, band.plane(places.left).row(y), band.plane(places.right).row(y), width,
           band.plane(places.target).row(y));
    }
  }};
}

}  // namespace

void check_same_sizes(const Call& call, Wanted /*wanted*/) {
  const Image& first = *first_input_image(call);
  for (int index = 1; index < std::ssize(call.arguments) - 1; ++index) {
    if (call.form(index).kind != VX_TYPE_IMAGE) continue;
    const Image& other = call.image(index);
    require(other.width() == first.width() && other.height() == first.height(),
            VX_ERROR_INVALID_DIMENSION, "its inputs are {}x{} and {}x{}, but must be of one size",
            first.width(), first.height(), other.width(), other.height());
  }
}

void check_absolute_difference(const Call& call, Wanted wanted) {
  check_same_sizes(call, wanted);
  require(is_wide(call, 0) == is_wide(call, 1), VX_ERROR_INVALID_FORMAT,
          "its inputs must be of one format");
  wanted[2].format = call.form(0).format;
}

void check_arithmetic(const Call& call, Wanted wanted) {
  check_same_sizes(call, wanted);
  // Only two images of bytes can give one, and only if the application says so.
  if (is_wide(call, 0) || is_wide(call, 1) || call.arguments.back()->form().format == 0) {
    wanted.back().format = VX_DF_IMAGE_S16;
  }
}

void check_multiply(const Call& call, Wanted wanted) {
  check_arithmetic(call, wanted);
  const auto scale = call.value<vx_float32>(2);
  require(scale >= 0 && std::isfinite(scale), VX_ERROR_INVALID_VALUE,
          "its scale is {}, but must be finite and not negative", scale);
}

void check_convert_depth(const Call& call, Wanted wanted) {
  const auto shift = call.value<vx_int32>(3);
  require(shift > -16 && shift < 16, VX_ERROR_INVALID_VALUE, "it cannot shift by {} bits", shift);
  wanted[1].format = is_wide(call, 0) ? VX_DF_IMAGE_U8 : VX_DF_IMAGE_S16;
}

void check_look_up(const Call& call, Wanted wanted) {
  require(is_wide(call, 0) == (call.form(1).item_type == VX_TYPE_INT16), VX_ERROR_INVALID_TYPE,
          "its table's entries must be of the type of its pixels");
  wanted[2].format = call.form(0).format;
}

void check_threshold(const Call& call, Wanted /*wanted*/) {
  require(
      call.form(1).format == call.form(0).format && call.form(1).output_format == VX_DF_IMAGE_U8,
      VX_ERROR_INVALID_FORMAT, "its threshold must be from {} to U008",
      format_name(call.form(0).format));
}

void check_weighted_average(const Call& call, Wanted wanted) {
  check_same_sizes(call, wanted);
  const auto weight = call.value<vx_float32>(1);
  require(weight >= 0 && weight <= 1, VX_ERROR_INVALID_VALUE,
          "its weight is {}, but must be from 0 to 1", weight);
}

RowWork absolute_difference(const Call& call) {
  return on_pixels(call, {PointOperation::absolute_difference});
}

RowWork add(const Call& call) {
  return on_pixels(call, {.operation = PointOperation::add, .saturates = saturates(call, 2)},
                   {.target = 3});
}

RowWork subtract(const Call& call) {
  return on_pixels(call, {.operation = PointOperation::subtract, .saturates = saturates(call, 2)},
                   {.target = 3});
}

RowWork multiply(const Call& call) {
  return on_pixels(call,
                   {.operation = PointOperation::multiply,
                    .saturates = saturates(call, 3),
                    .rounds = call.value<vx_enum>(4) == VX_ROUND_POLICY_TO_NEAREST_EVEN,
                    .scale = call.value<vx_float32>(2)},
                   {.target = 5});
}

RowWork bitwise_and(const Call& call) { return on_pixels(call, {PointOperation::bitwise_and}); }
RowWork bitwise_or(const Call& call) { return on_pixels(call, {PointOperation::bitwise_or}); }
RowWork bitwise_xor(const Call& call) { return on_pixels(call, {PointOperation::bitwise_xor}); }
RowWork magnitude(const Call& call) { return on_pixels(call, {PointOperation::magnitude}); }
RowWork phase(const Call& call) { return on_pixels(call, {PointOperation::phase}); }

RowWork bitwise_not(const Call& call) {
  return on_pixels(call, {PointOperation::bitwise_not}, {.right = 0, .target = 1});
}

RowWork convert_depth(const Call& call) {
  const auto shift = call.value<vx_int32>(3);
  return on_pixels(call,
                   {.operation = PointOperation::shift,
                    .saturates = saturates(call, 2),
                    .shift = is_wide(call, 0) ? -shift : shift},
                   {.right = 0, .target = 1});
}

RowWork look_up(const Call& call) {
  const Lut& table = call.get<Lut>(1);
  const int lowest = -static_cast<int>(table.offset());
  return on_pixels(call,
                   {.operation = PointOperation::look_up,
                    .lowest = lowest,
                    .highest = lowest + static_cast<int>(table.form().count) - 1,
                    .table = table.read<std::byte>().data()},
                   {.right = 0});
}

RowWork threshold(const Call& call) {
  using enum Threshold::Part;
  const auto& limits = call.get<Threshold>(1);
  PointJob job{.operation = PointOperation::threshold,
               .lowest = limits.value(lower),
               .highest = limits.value(upper),
               .when_true = static_cast<uint8_t>(limits.value(when_true)),
               .when_false = static_cast<uint8_t>(limits.value(when_false))};
  if (limits.form().item_type == VX_THRESHOLD_TYPE_BINARY) {
    // To be above the value is not to be in the range up to it.
    job.highest = std::exchange(job.lowest, is_wide(call, 0) ? INT16_MIN : 0);
    std::swap(job.when_true, job.when_false);
  }
  return on_pixels(call, job, {.right = 0});
}

RowWork weighted_average(const Call& call) {
  return on_pixels(
      call, {.operation = PointOperation::weighted_average, .scale = call.value<vx_float32>(1)},
      {.right = 2, .target = 3});
}

}  // namespace keener::vx
