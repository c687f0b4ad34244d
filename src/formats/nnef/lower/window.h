// What the sliding-window operations share.
#pragma once

#include "formats/nnef/lower/border.h"
#include "ops/window.h"

namespace keener::nnef {

/// One entry for each of the last axes. `input` is always the up-scaled side, and `output` the
/// down-scaled one; padding may be negative.
using Window = std::vector<WindowAxis>;

/// Over `sizes`, with automatic padding. `strides` may be empty.
Window automatic_window(std::span<const int64_t> sizes, std::span<const int64_t> kernel,
                        std::span<const int64_t> strides = {});

/// For an operation that scales `sizes` down, with the call's padding, stride and dilation.
Window read_window(const Arguments& call, std::span<const int64_t> sizes,
                   std::span<const int64_t> kernel);
/// For one that scales `sizes` up: to `wanted`, unless that is empty.
Window read_reverse_window(const Arguments& call, std::span<const int64_t> sizes,
                           std::span<const int64_t> kernel, std::span<const int64_t> wanted);
/// The call's output_shape: empty, or of `rank` sizes.
Shape read_output_shape(const Arguments& call, int64_t rank);

/// Adds the window's padding to `x`, after which the window has none.
Expr with_padding_of(Builder& builder, const Expr& x, Window& window, Border border,
                     double fill = 0);
bool has_negative_padding(const Window& window);

/// ONNX's strides, dilations and pads.
Attributes window_attributes(const Window& window);

/// Spreads `x` through `filters`, as `deconv` does. `bias` is a list, or false.
Expr spread(Builder& builder, Expr x, const Expr& filters, const Expr& bias, Window window,
            int64_t groups, Border border);

}  // namespace keener::nnef
