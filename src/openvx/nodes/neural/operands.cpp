#include "openvx/nodes/neural/operands.h"

#include <fmt/ranges.h>

#include <numeric>

namespace keener::vx::neural {
namespace {

void check_fixed_point(const Form& form, vx_enum type, std::string_view name) {
  require(form.fixed_point == fixed_point_of(type), VX_ERROR_INVALID_FORMAT,
          "the fixed point of the {} is {}, but for this type it must be {}", name,
          form.fixed_point, fixed_point_of(type));
}

}  // namespace

Dims dims_of(const Call& call, int index) {
  const std::span<const vx_size> sizes = call.form(index).sizes();
  return {sizes.begin(), sizes.end()};
}

int64_t product_of(std::span<const vx_size> dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1}, std::multiplies<int64_t>());
}

int64_t limited(vx_size size, std::string_view name) {
  require(size <= largest_size, VX_ERROR_INVALID_VALUE, "the {} is {}, but can be at most {}", name,
          size, largest_size);
  return static_cast<int64_t>(size);
}

void check_operand(const Call& call, int index, std::string_view name) {
  const Form& form = call.form(index);
  require(form.item_type == call.form(0).item_type, VX_ERROR_INVALID_TYPE,
          "the type of the {} must be that of the first input", name);
  check_fixed_point(form, form.item_type, name);
  const vx_size count = call.get<Tensor>(index).item_count();
  require(count <= largest_size, VX_ERROR_INVALID_DIMENSION,
          "there are {} items in the {}, but the limit is {}", count, name, largest_size);
}

void check_rank(const Call& call, int index, std::string_view name, vx_size least, vx_size most) {
  const vx_size rank = call.form(index).rank;
  require(rank >= least && rank <= most, VX_ERROR_INVALID_DIMENSION,
          "the {} must have {} dimensions, not {}", name,
          least == most ? fmt::format("{}", least) : fmt::format("{} to {}", least, most), rank);
}

void check_dims(const Call& call, int index, std::string_view name, const Dims& dims) {
  const Dims actual = dims_of(call, index);
  require(actual == dims, VX_ERROR_INVALID_DIMENSION, "the dimensions of the {} must be {}, not {}",
          name, dims, actual);
}

void check_maps(const Call& call) {
  check_operand(call, 0, "input");
  check_rank(call, 0, "input", 3);
}

void check_policy(const Policy& policy) {
  require(
      policy.overflow == VX_CONVERT_POLICY_WRAP || policy.overflow == VX_CONVERT_POLICY_SATURATE,
      VX_ERROR_INVALID_VALUE, "{:#x} is no overflow policy", policy.overflow);
  require(policy.rounding == VX_ROUND_POLICY_TO_ZERO ||
              policy.rounding == VX_ROUND_POLICY_TO_NEAREST_EVEN,
          VX_ERROR_INVALID_VALUE, "{:#x} is no rounding policy", policy.rounding);
}

double finite_value(const Call& call, int index, std::string_view name) {
  const auto value = call.value<vx_float32>(index);
  require(std::isfinite(value), VX_ERROR_INVALID_VALUE, "{} must be finite, not {}", name, value);
  return value;
}

void want(const Call& call, Wanted wanted, int index, const Dims& dims, vx_enum type) {
  if (type == VX_TYPE_INVALID) type = call.form(0).item_type;
  // Merging forms takes a fixed point of 0 to mean any.
  const Form& output = call.form(index);
  if (output.item_type == type && output.fixed_point != 0)
    check_fixed_point(output, type, "output");
  wanted[index] = Form::of_tensor(dims, type, fixed_point_of(type));
}

int64_t chosen_size(const Call& call, int index, int axis) {
  const char* const name = axis == 0 ? "output's width" : "output's height";
  const vx_size size = call.form(index).dims[axis];
  require(size != 0, VX_ERROR_INVALID_DIMENSION,
          "the {} must be given, since the layer's steps follow from it", name);
  return limited(size, name);
}

Walk::Walk(const Dims& input, Dims output) : output_(std::move(output)) {
  int64_t stride = 1;
  for (const vx_size size : input) {
    strides_.push_back(size == 1 ? 0 : stride);
    stride *= static_cast<int64_t>(size);
  }
}

int64_t Walk::start(int64_t row) const {
  int64_t offset = 0;
  for (vx_size axis = 1; row != 0; ++axis) {
    const auto size = static_cast<int64_t>(output_[axis]);
    offset += row % size * strides_[axis];
    row /= size;
  }
  return offset;
}

}  // namespace keener::vx::neural
