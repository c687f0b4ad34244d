// The operations that give or take a position within each window.
#include <algorithm>
#include <cmath>
#include <functional>

#include "base/arithmetic.h"
#include "formats/nnef/lower/operations.h"
#include "formats/nnef/lower/pooling.h"

namespace keener::nnef {
namespace {

/// Where a window's taps lie among the elements of a dense tensor that needs no more padding.
class Taps {
 public:
  Taps(Builder& builder, const Window& window) {
    Shape sizes;
    for (const WindowAxis& axis : window) sizes.push_back(axis.input);
    const Layout layout = Layout::dense(sizes);
    elements_ = layout.size();
    corners_ = builder.tensor(Datum(int64_t{0}));
    Integers offsets{0};
    for (std::size_t i = 0; i < window.size(); ++i) {
      const WindowAxis& axis = window[i];
      limit_table(std::max(axis.output, checked_multiply(std::ssize(offsets), axis.kernel)));
      Integers starts;
      for (int64_t position = 0; position < axis.output; ++position) {
        starts.push_back(position * axis.stride * layout.strides[i]);
      }
      corners_ = corners_ + builder.padded_to(builder.list(starts), std::ssize(window) - i);
      for (const int64_t offset : std::exchange(offsets, {})) {
        for (int64_t tap = 0; tap < axis.kernel; ++tap) {
          offsets.push_back(offset + tap * axis.dilation * layout.strides[i]);
        }
      }
    }
    offsets_ = builder.list(offsets);
  }

  [[nodiscard]] int64_t elements() const { return elements_; }
  /// Those of each window, along one more axis.
  [[nodiscard]] Expr all() const { return corners_.unsqueezed({corners_.rank()}) + offsets_; }
  [[nodiscard]] Expr chosen(const Arguments& call) const {
    const Expr index = call.tensor("index");
    if (shape_of(index) != shape_of(corners_)) {
      call.reject("index", "the index is {}, but must be {}", shape_text(shape_of(index)),
                  shape_text(shape_of(corners_)));
    }
    return corners_ + offsets_.then("Gather", {index});
  }

 private:
  int64_t elements_;
  Expr corners_;
  Expr offsets_;
};

Expr gathered_taps(const Arguments& call, const auto& positions_in) {
  Builder& builder = call.builder();
  const Expr x = call.tensor("input");
  Window window = forward_window(call, x);
  // Even for `sample`: the standard's own max_pool samples with an ignored border.
  const Border border = read_border(call, Border::ignore);
  const Expr padded =
      with_padding_of(builder, x, window, border, border == Border::ignore ? -INFINITY : 0);
  const Taps taps(builder, window);
  return builder.reshaped(padded, {taps.elements()}).then("Gather", {positions_in(taps)});
}

Lowered lower_argmax_pool(const Arguments& call) {
  const Expr windows = gathered_taps(call, std::mem_fn(&Taps::all));
  return {windows.then("ArgMax", {}, {{"axis", -1}, {"keepdims", int64_t{0}}})};
}

Lowered lower_max_pool_with_index(const Arguments& call) {
  return {find_operation("max_pool")->lower(call).front(), lower_argmax_pool(call).front()};
}

Lowered lower_sample(const Arguments& call) {
  return {gathered_taps(call, [&](const Taps& taps) { return taps.chosen(call); })};
}

Lowered lower_desample(const Arguments& call) {
  Builder& builder = call.builder();
  const Expr x = call.tensor("input");
  std::ignore = read_border(call, Border::constant);
  Window window = reverse_window(call, x);
  Shape padded;
  std::vector<Margin> margins;
  for (WindowAxis& axis : window) {
    padded.push_back(axis.input += axis.pad_begin + axis.pad_end);
    margins.push_back({-axis.pad_begin, -axis.pad_end});
  }
  const Taps taps(builder, window);
  const Shape flat{element_count(shape_of(x))};
  const Expr sums =
      x.scalar(0)
          .then("Expand", {builder.list({taps.elements()})})
          .then("ScatterElements",
                {builder.reshaped(taps.chosen(call), flat), builder.reshaped(x, flat)},
                {{"reduction", std::string("add")}});
  return {bordered(builder, builder.reshaped(sums, padded), margins, Border::constant)};
}

constexpr auto sampling_family = std::to_array<Operation>({
    {"argmax_pool", lower_argmax_pool},
    {"max_pool_with_index", lower_max_pool_with_index},
    {"sample", lower_sample},
    {"desample", lower_desample},
});

}  // namespace

Operations sampling_operations() { return sampling_family; }

}  // namespace keener::nnef
