#include "formats/nnef/lower/window.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace keener::nnef {
namespace {

/// All but the sizes of the two sides, and automatic padding.
Window settings_of(const Arguments& call, std::span<const int64_t> kernel) {
  const int64_t count = std::ssize(kernel);
  const auto steps = [&](std::string_view name) {
    return call[name].items().empty() ? Integers(count, 1) : call.sizes(name, count);
  };
  const Integers strides = steps("stride");
  const Integers dilations = steps("dilation");
  std::vector<Margin> margins = read_padding(call, count);
  margins.resize(count);
  Window window;
  for (int64_t i = 0; i < count; ++i) {
    if (kernel[i] < 1 || kernel[i] > INT32_MAX) {
      fail(ErrorKind::invalid_model, "a window cannot have the size {}", kernel[i]);
    }
    window.push_back({.kernel = kernel[i],
                      .stride = strides[i],
                      .dilation = dilations[i],
                      .pad_begin = margins[i].before,
                      .pad_end = margins[i].after});
  }
  return window;
}

/// What the windows cover together.
int64_t reach_of(const WindowAxis& axis) {
  return checked_add(checked_multiply(axis.output - 1, axis.stride), axis.extent());
}

/// Sets the down-scaled size, and the padding that makes it the up-scaled one over the stride.
void pad_automatically(WindowAxis& axis) {
  axis.output = ceil_div(axis.input, axis.stride);
  const int64_t total = std::max<int64_t>(reach_of(axis) - axis.input, 0);
  axis.pad_begin = total / 2;
  axis.pad_end = total - axis.pad_begin;
}

void scale_down(const Arguments& call, WindowAxis& axis) {
  if (call["padding"].items().empty()) return pad_automatically(axis);
  const int64_t padded = checked_add(axis.input, axis.pad_begin + axis.pad_end);
  if (padded < axis.extent()) {
    call.reject("padding", "a window of {} does not fit {} items with padding {} and {}",
                axis.extent(), axis.input, axis.pad_begin, axis.pad_end);
  }
  axis.output = (padded - axis.extent()) / axis.stride + 1;
}

}  // namespace

Window automatic_window(std::span<const int64_t> sizes, std::span<const int64_t> kernel,
                        std::span<const int64_t> strides) {
  Window window;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    pad_automatically(window.emplace_back(WindowAxis{
        .input = sizes[i], .kernel = kernel[i], .stride = strides.empty() ? 1 : strides[i]}));
  }
  return window;
}

Window read_window(const Arguments& call, std::span<const int64_t> sizes,
                   std::span<const int64_t> kernel) {
  Window window = settings_of(call, kernel);
  for (std::size_t i = 0; i < window.size(); ++i) {
    window[i].input = sizes[i];
    scale_down(call, window[i]);
  }
  return window;
}

Window read_reverse_window(const Arguments& call, std::span<const int64_t> sizes,
                           std::span<const int64_t> kernel, std::span<const int64_t> wanted) {
  Window window = settings_of(call, kernel);
  for (std::size_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    axis.output = sizes[i];
    axis.input = !wanted.empty() ? wanted[i]
                 : call["padding"].items().empty()
                     ? checked_multiply(sizes[i], axis.stride)
                     : checked_add(reach_of(axis), -axis.pad_begin - axis.pad_end);
    if (axis.input < 1) call.reject("padding", "the padding leaves no output");
    scale_down(call, axis);
    if (axis.output != sizes[i]) {
      call.reject("output_shape", "a size of {} scales down to {}, but the input has {}",
                  axis.input, axis.output, sizes[i]);
    }
  }
  return window;
}

Shape read_output_shape(const Arguments& call, int64_t rank) {
  return call["output_shape"].items().empty() ? Shape() : call.sizes("output_shape", rank);
}

Expr with_padding_of(Builder& builder, const Expr& x, Window& window, Border border, double fill) {
  std::vector<Margin> margins;
  for (WindowAxis& axis : window) {
    axis.input += axis.pad_begin + axis.pad_end;
    margins.push_back({std::exchange(axis.pad_begin, 0), std::exchange(axis.pad_end, 0)});
  }
  return bordered(builder, x, margins, border, fill);
}

bool has_negative_padding(const Window& window) {
  return std::ranges::any_of(
      window, [](const WindowAxis& axis) { return axis.pad_begin < 0 || axis.pad_end < 0; });
}

Attributes window_attributes(const Window& window) {
  const auto all = [&](int64_t WindowAxis::* field) {
    Integers list;
    for (const WindowAxis& axis : window) list.push_back(axis.*field);
    return list;
  };
  Integers pads = all(&WindowAxis::pad_begin);
  std::ranges::copy(all(&WindowAxis::pad_end), std::back_inserter(pads));
  Attributes attributes{{"kernel_shape", all(&WindowAxis::kernel)},
                        {"strides", all(&WindowAxis::stride)},
                        {"pads", pads}};
  if (const Integers gaps = all(&WindowAxis::dilation); gaps != Integers(window.size(), 1)) {
    attributes.set("dilations", gaps);
  }
  return attributes;
}

Expr spread(Builder& builder, Expr x, const Expr& filters, const Expr& bias, Window window,
            int64_t groups, Border border) {
  std::vector<Margin> outside;
  std::vector<Margin> leftovers;
  Integers output_padding;
  for (WindowAxis& axis : window) {
    // The items beyond the input's edges whose windows still reach the output.
    Margin& margin = outside.emplace_back();
    if (border != Border::constant && border != Border::ignore) {
      margin.before = std::max<int64_t>((axis.extent() - 1 - axis.pad_begin) / axis.stride, 0);
      margin.after =
          std::max<int64_t>((axis.input - 1 + axis.pad_begin) / axis.stride + 1 - axis.output, 0);
    }
    axis.output += margin.before + margin.after;
    axis.pad_begin += margin.before * axis.stride;
    axis.pad_end = reach_of(axis) - axis.pad_begin - axis.input;
    // ONNX can lengthen the end by less than a stride. Anything more takes a border of zeros.
    const bool is_native = axis.pad_begin >= 0 && axis.pad_end > -axis.stride;
    output_padding.push_back(is_native ? std::max<int64_t>(-axis.pad_end, 0) : 0);
    leftovers.push_back(is_native ? Margin() : Margin{-axis.pad_begin, -axis.pad_end});
    axis.pad_begin = is_native ? axis.pad_begin : 0;
    axis.pad_end = is_native ? std::max<int64_t>(axis.pad_end, 0) : 0;
  }
  x = bordered(builder, x, outside, border);
  Attributes attributes = window_attributes(window);
  attributes.set("group", groups);
  attributes.set("output_padding", output_padding);
  const bool is_whole = leftovers == std::vector<Margin>(window.size());
  x = x.then("ConvTranspose", {filters, is_whole ? bias : Expr()}, attributes);
  if (is_whole) return x;
  x = bordered(builder, x, leftovers, Border::constant);
  return bias ? x + builder.padded_to(bias, x.rank() - 1) : x;
}

}  // namespace keener::nnef
