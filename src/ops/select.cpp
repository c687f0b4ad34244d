// Operators that choose among a tensor's elements by their values or their places.

#include <algorithm>
#include <array>
#include <numeric>

#include "base/copy.h"
#include "ops/axes.h"
#include "ops/elements.h"
#include "ops/expansion.h"
#include "ops/families.h"
#include "ops/rules.h"
#include "ops/take.h"

namespace keener {
namespace {

/// A total order, in which NaN is above every number.
constexpr auto comes_before = [](auto x, auto y) {
  return x < y || (std::isnan(y) && !std::isnan(x));
};

Results infer_top_k(const ShapeQuery& query) {
  require_type(query[0], Types::numbers);
  const int64_t axis = normalize_axis(query.attributes.integer("axis", -1), query[0].rank());
  Dims shape = query[0].shape;
  const Dim count = size_in(query[1], "k");
  if ((count - shape[axis] - 1).is_nonnegative()) {
    reject("k is {}, but the axis has {} elements", count.text(), shape[axis].text());
  }
  shape[axis] = count;
  return {{query[0].type, shape}, {DataType::int64, shape}};
}

template <typename Wide>
void top_k(const Call& call) {
  const int64_t axis = call.attributes.integer("axis", -1);
  const auto [outer, size, inner] = AroundAxis::of(call[0].shape(), axis);
  const int64_t count = AroundAxis::of(call.outputs[0].shape(), axis).size;
  const bool takes_largest = call.attributes.flag("largest", true);
  std::vector<Wide> line(size);
  const auto is_better = [&](int64_t i, int64_t j) {
    if (comes_before(line[i], line[j])) return !takes_largest;
    return comes_before(line[j], line[i]) ? takes_largest : i < j;
  };

  std::vector<Wide> values(call.outputs[0].size());
  Integers indices(values.size());
  Integers order(size);
  for (int64_t row = 0; row < outer * inner; ++row) {
    load_elements<Wide>(call[0], row / inner * size * inner + row % inner, inner, line);
    std::iota(order.begin(), order.end(), 0);
    // A heap of the best so far turns most elements away with one comparison.
    constexpr int64_t small_share = 16;
    if (count * small_share < size) {
      std::ranges::partial_sort(order, order.begin() + count, is_better);
    } else {
      std::ranges::sort(order, is_better);
    }
    for (int64_t rank = 0; rank < count; ++rank) {
      const int64_t place = (row / inner * count + rank) * inner + row % inner;
      values[place] = line[indices[place] = order[rank]];
    }
  }
  narrow(values, call.outputs[0]);
  if (call.outputs.size() > 1) narrow(indices, call.outputs[1]);
}

void compute_top_k(const Call& call) {
  with_wide_type(call[0].type(), [&]<typename Wide>(Wide) { top_k<Wide>(call); });
}

/// What Unique and Compress pick from: an axis, or else all the elements in a row.
Dims shape_with_open_axis(const ShapeQuery& query) {
  if (!query.attributes.has("axis")) return {Dim::unknown()};
  Dims shape = query[0].shape;
  shape[normalize_axis(query.attributes.get<int64_t>("axis"), query[0].rank())] = Dim::unknown();
  return shape;
}

struct Choices {
  explicit Choices(const Call& call)
      : data(call.attributes.has("axis")
                 ? call[0]
                 : call[0].reshaped({static_cast<int64_t>(call[0].size())})),
        axis(normalize_axis(call.attributes.integer("axis", 0), std::ssize(data.shape()))) {}

  [[nodiscard]] int64_t count() const { return data.shape()[axis]; }
  [[nodiscard]] Tensor pick(const Integers& positions) const {
    Shape shape = data.shape();
    shape[axis] = std::ssize(positions);
    Tensor picked(data.type(), shape);
    if (picked.size() > 0) take(data, axis, positions, picked);
    return picked;
  }

  Tensor data;
  int64_t axis;
};

Results infer_compress(const ShapeQuery& query) {
  require_type(query[1], Types::booleans);
  require_rank(query[1], 1, "the condition");
  return single(query[0].type, shape_with_open_axis(query));
}

void compute_compress(const Call& call) {
  const Choices choices(call);
  const Integers flags = widen<int64_t>(call[1]);
  Integers kept;
  for (int64_t i = 0; i < std::min(std::ssize(flags), choices.count()); ++i) {
    if (flags[i] != 0) kept.push_back(i);
  }
  call.outputs[0] = choices.pick(kept);
}

Results infer_unique(const ShapeQuery& query) {
  const auto list = [] { return ValueInfo{DataType::int64, {Dim::unknown()}}; };
  return {{query[0].type, shape_with_open_axis(query)}, list(), list(), list()};
}

/// For each choice, the first one that equals it; and those first ones, in ascending order of
/// value.
template <typename Wide>
std::pair<Integers, Integers> find_equals(const Choices& choices) {
  AxisOrder order = row_major_order(choices.data.shape().size());
  std::rotate(order.begin(), order.begin() + choices.axis, order.begin() + choices.axis + 1);
  const std::vector<Wide> values = widen<Wide>(
      gather_elements(choices.data, Layout::dense(choices.data.shape()).permuted(order)));
  const std::size_t length = values.size() / std::max<int64_t>(choices.count(), 1);
  const auto is_less = [&](int64_t i, int64_t j) {
    return std::ranges::lexicographical_compare(std::span(values).subspan(i * length, length),
                                                std::span(values).subspan(j * length, length),
                                                comes_before);
  };
  Integers sorted(choices.count());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::stable_sort(sorted, is_less);
  Integers first_equals(sorted.size());
  Integers firsts;
  for (const int64_t index : sorted) {
    if (firsts.empty() || is_less(firsts.back(), index)) firsts.push_back(index);
    first_equals[index] = firsts.back();
  }
  return {first_equals, firsts};
}

void compute_unique(const Call& call) {
  const Choices choices(call);
  // Asking for the largest result first refuses an empty tensor with an endless axis.
  Tensor places(DataType::int64, {choices.count()});
  Integers inverse;
  Integers firsts;
  with_wide_type(call[0].type(), [&]<typename Wide>(Wide) {
    std::tie(inverse, firsts) = find_equals<Wide>(choices);
  });
  if (!call.attributes.flag("sorted", true)) std::ranges::sort(firsts);
  const std::span<int64_t> place_of = places.values<int64_t>();
  for (int64_t place = 0; place < std::ssize(firsts); ++place) place_of[firsts[place]] = place;
  Integers counts(firsts.size());
  for (int64_t& first : inverse) ++counts[first = place_of[first]];
  const std::array results{choices.pick(firsts), list_of(firsts), list_of(inverse),
                           list_of(counts)};
  std::copy_n(results.begin(), call.outputs.size(), call.outputs.begin());
}

void expand_one_hot(Expansion& node) {
  require_one_element(node[1].info(), "the depth");
  require_shape(node[2].info(), {2}, "the values");
  const Expr depth = node[1].cast(DataType::int64).reshaped({1});
  const int64_t axis = normalize_axis(node.attributes().integer("axis", -1), node[0].rank() + 1);
  const Expr given = node[0].cast(DataType::int64).unsqueezed({axis});
  const Expr indices = given.then("Less", {given.scalar(0)}).then("Where", {given + depth, given});
  std::vector<Size> along_axis(indices.rank(), 1);
  along_axis[axis] = depth;
  const Expr is_hot = indices.then("Equal", {node.count_to(depth).reshaped(along_axis)});
  node.give(0, is_hot.then("Where", {node[2].at(0, 1), node[2].at(0, 0)}));
}

void expand_reverse_sequence(Expansion& node) {
  const Expr x = node[0];
  require_min_rank(x.info(), 2, "the input");
  const int64_t time = node.attributes().integer("time_axis", 0);
  if ((time != 0 && time != 1) || node.attributes().integer("batch_axis", 1) != 1 - time) {
    reject("the time and the batch must be the first two axes");
  }
  const auto along = [&](const Expr& list, int64_t axis) {
    std::vector<Size> sizes(x.rank(), 1);
    sizes[axis] = x.size(axis);
    return list.reshaped(sizes);
  };
  const Expr steps = along(node.count_to(x.size(time)), time);
  const Expr lengths = along(node[1].cast(DataType::int64), 1 - time);
  const Expr sources = steps.then("Less", {lengths}).then("Where", {lengths - steps - 1, steps});
  node.give(0, x.then("GatherElements", {sources.then("Expand", {x.shape()})}, {{"axis", time}}));
}

constexpr auto select_family = std::to_array<Operator>({
    {.name = "TopK",
     .min_inputs = 2,
     .max_inputs = 2,
     .max_outputs = 2,
     .attributes = "axis largest sorted",
     .parameters = {1},
     .infer = infer_top_k,
     .compute = compute_top_k},
    {.name = "Compress",
     .min_inputs = 2,
     .max_inputs = 2,
     .attributes = "axis",
     .infer = infer_compress,
     .compute = compute_compress,
     .data_dependent = true},
    {.name = "Unique",
     .max_outputs = 4,
     .attributes = "axis sorted",
     .infer = infer_unique,
     .compute = compute_unique,
     .data_dependent = true},
    compound("OneHot", expand_one_hot, {3, 3}, "axis"),
    compound("ReverseSequence", expand_reverse_sequence, {2, 2}, "batch_axis time_axis"),
});

}  // namespace

Family select_operators() { return select_family; }

}  // namespace keener
