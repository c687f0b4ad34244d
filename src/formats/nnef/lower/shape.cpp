// Operations that make or rearrange elements, and compute nothing.
#include <algorithm>
#include <numeric>

#include "formats/nnef/language/limits.h"
#include "formats/nnef/lower/border.h"
#include "formats/nnef/lower/operations.h"
#include "ops/elements.h"

namespace keener::nnef {
namespace {

template <typename Number>
Tensor tensor_from(const Shape& shape, const Datum::Items& items) {
  std::vector<Number> numbers;
  for (const Datum& item : items) numbers.push_back(item.as<Number>());
  return Tensor::from(shape, numbers);
}

Lowered lower_constant(const Arguments& call) {
  Builder& builder = call.builder();
  const Shape shape = call.sizes("shape");
  const Datum::Items& items = call["value"].items();
  const int64_t count = element_count(shape);
  if (items.size() == 1 && count > 1) {
    return {builder.tensor(items[0]).then("Expand", {builder.list(shape)})};
  }
  if (std::ssize(items) != count) {
    call.reject("value", "there are {} values, but the shape {} needs 1 or {}", items.size(),
                shape_text(shape), count);
  }
  const DataType type = call.generic_type();
  if (type == DataType::boolean) return {builder.constant(tensor_from<bool>(shape, items))};
  if (type == DataType::int64) return {builder.constant(tensor_from<int64_t>(shape, items))};
  return {builder.constant(converted(tensor_from<double>(shape, items), type))};
}

Lowered lower_reshape(const Arguments& call) {
  const Expr x = call.tensor("input");
  const Shape own = shape_of(x);
  const int64_t start = call.axis("axis_start", x.rank() + 1);
  const int64_t left = x.rank() - start;
  const int64_t count = call.integer("axis_count") == -1 ? left : call.integer("axis_count");
  if (count < 0 || count > left) {
    call.reject("axis_count", "there are not {} axes from axis {} on", count, start);
  }
  const std::span<const int64_t> replaced = std::span(own).subspan(start, count);
  Shape sizes = call.integers("shape");
  int64_t* open = nullptr;
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    if (sizes[i] < -1 || (sizes[i] == -1 && open != nullptr) || (sizes[i] == 0 && i >= left)) {
      call.reject("shape", "item {} cannot be {}", i, sizes[i]);
    }
    if (sizes[i] == 0) sizes[i] = own[start + i];
    if (sizes[i] == -1) *(open = &sizes[i]) = 1;
  }
  if (open != nullptr) *open = element_count(replaced) / std::max<int64_t>(element_count(sizes), 1);
  if (element_count(sizes) != element_count(replaced)) {
    call.reject("shape", "this shape cannot hold the {} items of {}", element_count(replaced),
                shape_text(replaced));
  }
  sizes.insert(sizes.begin(), own.begin(), own.begin() + start);
  sizes.insert(sizes.end(), own.begin() + start + count, own.end());
  return {call.builder().reshaped(x, sizes)};
}

Lowered lower_squeeze(const Arguments& call) {
  const Expr x = call.tensor("input");
  Shape shape = shape_of(x);
  Integers axes = call.axes("axes", x.rank());
  std::ranges::sort(axes, std::greater());
  for (const int64_t axis : axes) {
    if (shape[axis] != 1) call.reject("axes", "axis {} has the size {}, not 1", axis, shape[axis]);
    shape.erase(shape.begin() + axis);
  }
  return {call.builder().reshaped(x, shape)};
}

Lowered lower_unsqueeze(const Arguments& call) {
  const Expr x = call.tensor("input");
  const int64_t rank = x.rank() + std::ssize(call["axes"].items());
  if (rank > max_rank) call.reject("axes", "a tensor is limited to {} axes", max_rank);
  Shape shape = shape_of(x);
  Integers axes = call.axes("axes", rank);
  std::ranges::sort(axes);
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return {call.builder().reshaped(x, shape)};
}

Lowered lower_transpose(const Arguments& call) {
  const Expr x = call.tensor("input");
  const Integers leading = call.axes("axes", std::min(x.rank(), std::ssize(call["axes"].items())));
  AxisOrder order = row_major_order(x.rank());
  std::ranges::copy(leading, order.begin());
  return {std::ranges::is_sorted(order) ? x : x.transposed(order)};
}

void limit_results(const Arguments& call, std::string_view name, int64_t count) {
  if (count < 1 || count > limits::operations) {
    call.reject(name, "that makes {} tensors, but must make from 1 to {}", count,
                limits::operations);
  }
}

Lowered lower_split(const Arguments& call) {
  const Expr x = call.tensor("value");
  const int64_t axis = call.axis("axis", x.rank());
  const Integers ratios = call.sizes("ratios");
  limit_results(call, "ratios", std::ssize(ratios));
  const int64_t size = shape_of(x)[axis];
  const int64_t total = std::reduce(ratios.begin(), ratios.end());
  if (size % total != 0) call.reject("ratios", "their sum {} does not divide {}", total, size);
  Lowered parts;
  int64_t begin = 0;
  for (const int64_t ratio : ratios) {
    const int64_t end = begin + size / total * ratio;
    parts.push_back(x.sliced(axis, std::exchange(begin, end), end));
  }
  return parts;
}

Lowered lower_unstack(const Arguments& call) {
  const Expr x = call.tensor("value");
  const int64_t axis = call.axis("axis", x.rank());
  const int64_t count = shape_of(x)[axis];
  limit_results(call, "axis", count);
  Lowered parts;
  for (int64_t i = 0; i < count; ++i) parts.push_back(x.sliced(axis, i, i + 1).squeezed({axis}));
  return parts;
}

Lowered lower_copy_n(const Arguments& call) {
  limit_results(call, "times", call.integer("times"));
  return Lowered(call.integer("times"), call.tensor("x"));
}

Lowered lower_join(const Arguments& call) {
  std::vector<Expr> parts = call.tensors("values");
  if (parts.empty()) call.reject("values", "there is nothing to join");
  const bool stacks = call.operation() == "stack";
  const int64_t axis = call.axis("axis", parts[0].rank() + (stacks ? 1 : 0));
  if (stacks) {
    for (Expr& part : parts) part = part.unsqueezed({axis});
  }
  return {parts[0].joined(axis, {parts.begin() + 1, parts.end()})};
}

Lowered lower_slice(const Arguments& call) {
  Expr x = call.tensor("input");
  const Shape shape = shape_of(x);
  const Integers axes = call.axes("axes", x.rank());
  const auto one_for_each_axis = [&](std::string_view name) {
    Integers list = call.integers(name);
    if (name == "stride" && list.empty()) list.assign(axes.size(), 1);
    if (list.size() != axes.size()) call.reject(name, "it needs one item for each of 'axes'");
    return list;
  };
  const Integers begins = one_for_each_axis("begin");
  const Integers ends = one_for_each_axis("end");
  const Integers strides = one_for_each_axis("stride");
  const bool zero_is_the_end = std::ranges::count(strides, 1) == std::ssize(strides);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = shape[axes[i]];
    const auto position = [&](int64_t given) {
      return std::clamp<int64_t>(given < 0 ? given + size : given, -1, size);
    };
    const int64_t stride = std::clamp(strides[i], -size - 1, size + 1);
    const int64_t begin = position(begins[i]);
    const int64_t end = ends[i] == 0 && zero_is_the_end ? size : position(ends[i]);
    if (stride == 0) call.reject("stride", "a stride cannot be 0");
    if (stride > 0 ? end < begin : end > begin) {
      call.reject("end", "a stride of {} does not lead from {} to {}", strides[i], begin, end);
    }
    // To ONNX, -1 is the last position and not the one before the first.
    x = begin == end
            ? x.sliced(axes[i], 0, 0)
            : x.sliced(axes[i], std::max<int64_t>(begin, 0), end < 0 ? INT64_MIN : end, stride);
  }
  return {x};
}

Lowered lower_pad(const Arguments& call) {
  const Expr x = call.tensor("input");
  const std::vector<Margin> margins = read_padding(call, x.rank());
  if (std::ssize(margins) != x.rank()) call.reject("padding", "it needs {} pairs", x.rank());
  return {bordered(call.builder(), x, margins, read_border(call, Border::reflect_even),
                   call.real("value"))};
}

Lowered lower_tile(const Arguments& call) {
  const Expr x = call.tensor("input");
  const Integers repeats = call.sizes("repeats", x.rank());
  const Shape shape = shape_of(x);
  bool only_spreads = true;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    only_spreads = only_spreads && (shape[axis] == 1 || repeats[axis] == 1);
  }
  // Expand copies nothing.
  return {x.then(only_spreads ? "Expand" : "Tile", {call.builder().list(repeats)})};
}

Lowered lower_gather(const Arguments& call) {
  const Expr x = call.tensor("input");
  return {x.then("Gather", {call.tensor("indices")}, {{"axis", call.axis("axis", x.rank())}})};
}

constexpr auto shape_family = std::to_array<Operation>({
    {"constant", lower_constant},
    {"reshape", lower_reshape},
    {"squeeze", lower_squeeze},
    {"unsqueeze", lower_unsqueeze},
    {"transpose", lower_transpose},
    {"split", lower_split},
    {"unstack", lower_unstack},
    {"copy_n", lower_copy_n},
    {"concat stack", lower_join},
    {"slice", lower_slice},
    {"pad", lower_pad},
    {"tile", lower_tile},
    {"gather", lower_gather},
});

}  // namespace

Operations shape_operations() { return shape_family; }

}  // namespace keener::nnef
