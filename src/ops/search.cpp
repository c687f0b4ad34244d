// Operators that find the positions of elements.

#include <algorithm>
#include <array>

#include "ops/axes.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

template <bool greatest>
Results infer_arg_extreme(const ShapeQuery& query) {
  require_type(query[0], Types::numbers);
  const int64_t axis = normalize_axis(query.attributes.integer("axis", 0), query[0].rank());
  Dims shape = query[0].shape;
  const Dim size = std::exchange(shape[axis], 1);
  if (size == 0 && differ(product(shape), 0)) {
    reject("an empty axis has no {} element", greatest ? "greatest" : "least");
  }
  if (!query.attributes.flag("keepdims", true)) shape.erase(shape.begin() + axis);
  return single(DataType::int64, std::move(shape));
}

/// NaN counts as more extreme than any number, as in NumPy.
template <bool greatest, typename Wide>
bool beats(Wide x, Wide y) {
  return (greatest ? x > y : x < y) || (std::isnan(x) && !std::isnan(y));
}

template <bool greatest, typename Wide>
void arg_extreme(const Call& call) {
  const auto [outer, size, inner] =
      AroundAxis::of(call[0].shape(), call.attributes.integer("axis", 0));
  const bool last = call.attributes.flag("select_last_index");
  std::vector<Wide> line(size);
  auto output = call.outputs[0].values<int64_t>().begin();
  for (int64_t block = 0; block < outer; ++block) {
    for (int64_t lane = 0; lane < inner; ++lane) {
      load_elements<Wide>(call[0], block * size * inner + lane, inner, line);
      int64_t best = 0;
      for (int64_t i = 1; i < size; ++i) {
        if (last ? !beats<greatest>(line[best], line[i]) : beats<greatest>(line[i], line[best])) {
          best = i;
        }
      }
      *output++ = best;
    }
  }
}

template <bool greatest>
void compute_arg_extreme(const Call& call) {
  with_wide_type(call[0].type(), [&]<typename Wide>(Wide) { arg_extreme<greatest, Wide>(call); });
}

Results infer_non_zero(const ShapeQuery& query) {
  return single(DataType::int64, {query[0].rank(), Dim::unknown()});
}

void compute_non_zero(const Call& call) {
  const Tensor flags = converted(call[0], DataType::boolean);
  const std::span bytes(static_cast<const std::uint8_t*>(flags.data()), flags.size());
  const Shape& shape = flags.shape();
  const int64_t count = std::ssize(bytes) - std::ranges::count(bytes, 0);
  call.outputs[0] = Tensor(DataType::int64, {std::ssize(shape), count});
  const std::span<int64_t> output = call.outputs[0].values<int64_t>();

  Shape position(shape.size());
  int64_t found = 0;
  for (const std::uint8_t flag : bytes) {
    if (flag != 0) {
      for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        output[axis * count + found] = position[axis];
      }
      ++found;
    }
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++position[axis] < shape[axis]) break;
      position[axis] = 0;
    }
  }
}

template <bool greatest>
constexpr Operator arg_extreme_operator(std::string_view name) {
  return {.name = name,
          .attributes = "axis keepdims select_last_index",
          .infer = infer_arg_extreme<greatest>,
          .compute = compute_arg_extreme<greatest>};
}

constexpr auto search_family = std::to_array<Operator>({
    arg_extreme_operator<true>("ArgMax"),
    arg_extreme_operator<false>("ArgMin"),
    {.name = "NonZero",
     .infer = infer_non_zero,
     .compute = compute_non_zero,
     .data_dependent = true},
});

}  // namespace

Family search_operators() { return search_family; }

}  // namespace keener
