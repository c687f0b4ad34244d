// What the sliding-window operations share: their geometry, and their borders.
#pragma once

#include "formats/nnef/lower/arguments.h"
#include "ops/window.h"

namespace keener::nnef {

/// Each operation takes those up to one of them.
enum class Border { constant, replicate, reflect, reflect_even, ignore };

Border read_border(const Arguments& call, Border last_allowed);

/// What is added before and after an axis. A negative amount crops.
struct Margin {
  int64_t before = 0;
  int64_t after = 0;

  bool operator==(const Margin&) const = default;
};

/// None, or `count`.
std::vector<Margin> read_padding(const Arguments& call, int64_t count);

/// `margins` are for the last axes. `fill` is what a constant or an ignored border holds.
Expr bordered(Builder& builder, const Expr& x, const std::vector<Margin>& margins, Border border,
              double fill = 0);

/// One entry for each of the last axes. `input` is always the up-scaled side, and `output` the
/// down-scaled one; padding may be negative.
using Window = std::vector<WindowAxis>;

/// For an operation that scales `sizes` down, with the call's padding, stride and dilation.
Window read_window(const Arguments& call, std::span<const int64_t> sizes,
                   std::span<const int64_t> kernel);
/// For one that scales `sizes` up: to `wanted`, unless that is empty.
Window read_reverse_window(const Arguments& call, std::span<const int64_t> sizes,
                           std::span<const int64_t> kernel, std::span<const int64_t> wanted);
/// The call's output_shape: empty, or of `rank` sizes.
Shape read_output_shape(const Arguments& call, int64_t rank);

/// Sets the down-scaled size, and the padding that makes it the up-scaled one over the stride.
void pad_automatically(WindowAxis& axis);

/// Adds the window's padding to `x`, after which the window has none.
Expr with_padding_of(Builder& builder, const Expr& x, Window& window, Border border,
                     double fill = 0);
bool has_negative_padding(const Window& window);

/// ONNX's strides, dilations and pads.
Attributes window_attributes(const Window& window);

/// Spreads `x` through `filters`, as `deconv` does. `bias` is a list, or false.
Expr spread(Builder& builder, Expr x, const Expr& filters, const Expr& bias, Window window,
            int64_t groups, Border border);

/// Refuses a table of positions that is larger than the limit.
void limit_table(int64_t elements);

}  // namespace keener::nnef
