// Convolutions and matrix products.
#include <algorithm>

#include "base/arithmetic.h"
#include "formats/nnef/lower/operations.h"
#include "formats/nnef/lower/window.h"

namespace keener::nnef {
namespace {

std::span<const int64_t> spatial_part(const Shape& shape) {
  return std::span(shape).subspan(std::min<std::size_t>(shape.size(), 2));
}

bool has_no_bias(const Arguments& call) {
  return call["bias"].is<double>() && call.real("bias") == 0;
}

/// One for each channel, or false. Khronos's tools take a plain list too.
Expr channel_bias(const Arguments& call, int64_t channels) {
  if (has_no_bias(call)) return {};
  Builder& builder = call.builder();
  const Expr bias = call.tensor("bias");
  const Shape shape = shape_of(bias);
  const int64_t count = element_count(shape);
  if (count == 1 && channels > 1) {
    return builder.reshaped(bias, {}).then("Expand", {builder.list({channels})});
  }
  if (count != channels || (shape.size() > 1 && shape[1] != channels)) {
    call.reject("bias", "the bias is {}, but must be 1x{} or a single number", shape_text(shape),
                channels);
  }
  return builder.reshaped(bias, {channels});
}

/// A call's filters and their groups, as one step of a separable operation may have its own.
struct Filtering {
  std::string_view parameter;
  int64_t groups = 1;
  bool has_bias = true;
  /// It has the call's window and border, and not the defaults.
  bool has_window = true;
};

Expr filters_for(const Arguments& call, const Expr& x, const Filtering& step) {
  const Expr filters = call.tensor(step.parameter);
  if (x.rank() < 2) call.reject("input", "the input needs a batch axis and a channel axis");
  if (filters.rank() != x.rank()) {
    call.reject(step.parameter, "the filter is {}, but must have the {} axes of the input",
                shape_text(shape_of(filters)), x.rank());
  }
  if (step.groups < 0) call.reject("groups", "'groups' cannot be negative");
  return filters;
}

[[noreturn]] void reject_filters(const Arguments& call, const Filtering& step, const Shape& filters,
                                 int64_t channels, int64_t groups) {
  call.reject(step.parameter, "a filter of {} does not suit {} channels in {} group{}",
              shape_text(filters), channels, groups, groups == 1 ? "" : "s");
}

/// Without spatial axes, ONNX needs one of size 1.
template <typename Work>
Expr with_a_spatial_axis(Builder& builder, const Expr& x, const Expr& filters, Window window,
                         const Work& work) {
  if (!window.empty()) return work(x, filters, std::move(window));
  return work(builder.padded_to(x, 3), builder.padded_to(filters, 3), Window(1)).squeezed({2});
}

Expr convolve(const Arguments& call, const Expr& x, const Filtering& step) {
  Builder& builder = call.builder();
  const Expr filters = filters_for(call, x, step);
  const Shape input = shape_of(x);
  const Shape weights = shape_of(filters);
  const int64_t groups = step.groups == 0 ? std::max<int64_t>(input[1], 1) : step.groups;
  if (input[1] / groups != weights[1] || input[1] % groups != 0 || weights[0] % groups != 0) {
    reject_filters(call, step, weights, input[1], groups);
  }
  const Border border =
      step.has_window ? read_border(call, Border::reflect_even) : Border::constant;
  const Expr bias = step.has_bias ? channel_bias(call, weights[0]) : Expr();
  return with_a_spatial_axis(builder, x, filters,
                             step.has_window
                                 ? read_window(call, spatial_part(input), spatial_part(weights))
                                 : automatic_window(spatial_part(input), spatial_part(weights)),
                             [&](Expr image, const Expr& kernel, Window window) {
                               if (border != Border::constant || has_negative_padding(window)) {
                                 image = with_padding_of(builder, image, window, border);
                               }
                               Attributes attributes = window_attributes(window);
                               attributes.set("group", groups);
                               return image.then("Conv", {kernel, bias}, attributes);
                             });
}

Expr deconvolve(const Arguments& call, const Expr& x, const Filtering& step) {
  const Expr filters = filters_for(call, x, step);
  const Shape input = shape_of(x);
  const Shape weights = shape_of(filters);
  const Shape wanted = step.has_window ? read_output_shape(call, x.rank()) : Shape();
  // Depthwise means one group for each channel of the up-scaled side.
  const int64_t groups =
      step.groups != 0 ? step.groups : std::max<int64_t>((wanted.empty() ? input : wanted)[1], 1);
  if (weights[0] != input[1] || weights[0] % groups != 0) {
    reject_filters(call, step, weights, input[1], groups);
  }
  const int64_t channels = checked_multiply(weights[1], groups);
  if (!wanted.empty() && (wanted[0] != input[0] || wanted[1] != channels)) {
    call.reject("output_shape", "it must start with {} and {}", input[0], channels);
  }
  const Border border =
      step.has_window ? read_border(call, Border::reflect_even) : Border::constant;
  const Expr bias = step.has_bias ? channel_bias(call, channels) : Expr();
  return with_a_spatial_axis(
      call.builder(), x, filters,
      step.has_window ? read_reverse_window(call, spatial_part(input), spatial_part(weights),
                                            spatial_part(wanted))
                      : automatic_window(spatial_part(input), spatial_part(weights)),
      [&](const Expr& image, const Expr& kernel, Window window) {
        return spread(call.builder(), image, kernel, bias, std::move(window), groups, border);
      });
}

Lowered lower_conv(const Arguments& call) {
  return {convolve(call, call.tensor("input"), {"filter", call.integer("groups")})};
}

Lowered lower_deconv(const Arguments& call) {
  return {deconvolve(call, call.tensor("input"), {"filter", call.integer("groups")})};
}

constexpr Filtering plane_step{.parameter = "plane_filter", .groups = 0};

Filtering point_step(const Arguments& call) {
  return {.parameter = "point_filter", .groups = call.integer("groups"), .has_window = false};
}

Filtering without_bias(Filtering step) {
  step.has_bias = false;
  return step;
}

Lowered lower_separable_conv(const Arguments& call) {
  const Expr planes = convolve(call, call.tensor("input"), without_bias(plane_step));
  return {convolve(call, planes, point_step(call))};
}

Lowered lower_separable_deconv(const Arguments& call) {
  const Expr points = deconvolve(call, call.tensor("input"), without_bias(point_step(call)));
  return {deconvolve(call, points, plane_step)};
}

Expr with_last_axes_swapped(const Expr& x) {
  AxisOrder order = row_major_order(x.rank());
  std::swap(order[x.rank() - 1], order[x.rank() - 2]);
  return x.transposed(order);
}

Expr multiply(const Arguments& call, Expr left, std::string_view right_name, bool turns_left,
              bool turns_right) {
  Expr right = call.tensor(right_name);
  const Shape given = shape_of(right);
  if (left.rank() < 2 || right.rank() != left.rank()) {
    call.reject(right_name, "{} and {} must have the same number of axes, and at least two",
                shape_text(shape_of(left)), shape_text(given));
  }
  const int64_t rank = left.rank();
  if (shape_of(left)[rank - (turns_left ? 2 : 1)] != given[rank - (turns_right ? 1 : 2)]) {
    call.reject(right_name, "{}{} cannot multiply {}{}", shape_text(shape_of(left)),
                turns_left ? " transposed" : "", shape_text(given),
                turns_right ? " transposed" : "");
  }
  // A layer's weights are packed ahead only as a plain matrix.
  if (element_count(std::span(given).first(rank - 2)) == 1 && call.builder().is_weights(right)) {
    right = call.builder().reshaped(right, {given[rank - 2], given[rank - 1]});
  }
  if (turns_left) left = with_last_axes_swapped(left);
  return left.then("MatMul", {turns_right ? with_last_axes_swapped(right) : right});
}

Lowered lower_matmul(const Arguments& call) {
  return {multiply(call, call.tensor("A"), "B", call.flag("transposeA"), call.flag("transposeB"))};
}

Lowered lower_linear(const Arguments& call) {
  const Expr product =
      multiply(call, call.tensor("input"), "filter", /*turns_left=*/false, /*turns_right=*/true);
  if (has_no_bias(call)) return {product};
  const Expr bias = call.tensor("bias");
  // To Khronos's tools, a plain list has one item for each column.
  if (shape_of(bias) == Shape{shape_of(product).back()}) return {product + bias};
  const std::vector<Expr> both = call.builder().aligned({product, bias});
  return {both[0] + both[1]};
}

constexpr auto convolution_family = std::to_array<Operation>({
    {"conv", lower_conv},
    {"deconv", lower_deconv},
    {"separable_conv", lower_separable_conv},
    {"separable_deconv", lower_separable_deconv},
    {"matmul", lower_matmul},
    {"linear", lower_linear},
});

}  // namespace

Operations convolution_operations() { return convolution_family; }

}  // namespace keener::nnef
