#include "formats/nnef/lower/pooling.h"

#include <algorithm>
#include <cmath>

#include "formats/nnef/lower/operations.h"
#include "ops/axes.h"

namespace keener::nnef {
namespace {

bool leaves_alone(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.pad_end == 0;
}

/// ONNX's windows cover only the axes after the first two, and runtimes take three at most. But
/// these windows are separable, so `work(image, window)` gets each other axis as an image's rows.
template <typename Work>
Expr axis_by_axis(Builder& builder, Expr x, const Window& window, const Work& work) {
  const int64_t rank = std::ssize(window);
  const int64_t first_spatial = rank >= 3 && rank <= 5 ? 2 : rank;
  for (int64_t axis = 0; axis < first_spatial; ++axis) {
    if (leaves_alone(window[axis])) continue;
    Shape shape = shape_of(x);
    const auto [outer, size, inner] = AroundAxis::of(shape, axis);
    x = work(builder.reshaped(x, {outer, 1, size, inner}),
             Window{window[axis], {.input = inner, .output = inner}});
    shape[axis] = shape_of(x)[2];
    x = builder.reshaped(x, shape);
  }
  const Window spatial(window.begin() + first_spatial, window.end());
  return std::ranges::all_of(spatial, leaves_alone) ? x : work(x, spatial);
}

double volume_of(const Window& window) {
  double volume = 1;
  for (const WindowAxis& axis : window) volume *= static_cast<double>(axis.kernel);
  return volume;
}

template <Pooling pooling>
Lowered lower_pool(const Arguments& call) {
  const Expr x = call.tensor("input");
  const Border border = read_border(call, Border::ignore);
  return {pooled(call.builder(), x, forward_window(call, x), pooling, border)};
}

Lowered lower_rms_pool(const Arguments& call) {
  const Expr x = call.tensor("input");
  const Border border = read_border(call, Border::ignore);
  const Window window = forward_window(call, x);
  return {pooled(call.builder(), x * x, window, Pooling::mean, border).then("Sqrt")};
}

Lowered lower_box(const Arguments& call) {
  if (call.flag("normalize")) return lower_pool<Pooling::mean>(call);
  const Expr x = call.tensor("input");
  const Window window = forward_window(call, x);
  const Border given = read_border(call, Border::ignore);
  const Border border = given == Border::ignore ? Border::constant : given;
  return {pooled(call.builder(), x, window, Pooling::mean, border) * volume_of(window)};
}

Expr ones(Builder& builder, const Shape& shape) {
  return builder.tensor(Datum(1.0)).then("Expand", {builder.list(shape)});
}

Expr deboxed(Builder& builder, const Expr& x, const Window& window, Border border) {
  return axis_by_axis(builder, x, window, [&](const Expr& image, const Window& part) {
    const int64_t channels = shape_of(image)[1];
    Shape filters{channels, 1};
    for (const WindowAxis& axis : part) filters.push_back(axis.kernel);
    return spread(builder, image, ones(builder, filters), {}, part, channels, border);
  });
}

Lowered lower_debox(const Arguments& call) {
  Builder& builder = call.builder();
  const Expr x = call.tensor("input");
  const Window window = reverse_window(call, x);
  const Border border = read_border(call, Border::ignore);
  const Expr sums = deboxed(builder, x, window, border);
  if (!call.flag("normalize")) return {sums};
  if (border != Border::ignore) return {sums / volume_of(window)};
  const Expr counts = deboxed(builder, ones(builder, shape_of(x)), window, border);
  return {sums / counts.then("Max", {x.scalar(1)})};
}

constexpr auto pooling_family = std::to_array<Operation>({
    {"max_pool", lower_pool<Pooling::maximum>},
    {"avg_pool", lower_pool<Pooling::mean>},
    {"rms_pool", lower_rms_pool},
    {"box", lower_box},
    {"debox", lower_debox},
});

}  // namespace

Expr pooled(Builder& builder, Expr x, Window window, Pooling pooling, Border border) {
  // ONNX's own padding is ignored by a maximum, and is either that or zeros to a mean. Runtimes
  // take it only if it is shorter than the window.
  const bool is_maximum = pooling == Pooling::maximum;
  const bool is_native = border == Border::ignore || (border == Border::constant && !is_maximum);
  const bool is_odd = has_negative_padding(window) || std::ranges::any_of(window, [](auto& axis) {
                        return std::max(axis.pad_begin, axis.pad_end) >= axis.kernel;
                      });
  if (is_odd && border == Border::ignore && !is_maximum) {
    const Expr counted = ones(builder, shape_of(x));
    return pooled(builder, x, window, pooling, Border::constant) /
           pooled(builder, counted, window, pooling, Border::constant);
  }
  if (is_odd || !is_native) {
    x = with_padding_of(builder, x, window, border, border == Border::ignore ? -INFINITY : 0);
  }
  return axis_by_axis(builder, x, window, [&](const Expr& image, const Window& part) {
    Attributes attributes = window_attributes(part);
    if (!is_maximum && border == Border::constant) attributes.set("count_include_pad", 1);
    return image.then(is_maximum ? "MaxPool" : "AveragePool", {}, attributes);
  });
}

Window forward_window(const Arguments& call, const Expr& x) {
  return read_window(call, shape_of(x), call.sizes("size", x.rank()));
}

Window reverse_window(const Arguments& call, const Expr& x) {
  return read_reverse_window(call, shape_of(x), call.sizes("size", x.rank()),
                             read_output_shape(call, x.rank()));
}

Operations pooling_operations() { return pooling_family; }

}  // namespace keener::nnef
