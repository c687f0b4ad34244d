#include "formats/nnef/lower/border.h"

#include <algorithm>
#include <array>

#include "base/arithmetic.h"

namespace keener::nnef {
namespace {

constexpr auto border_names =
    std::to_array<std::string_view>({"constant", "replicate", "reflect", "reflect-even", "ignore"});

/// ONNX has no mode that repeats the edge.
Expr mirrored(Builder& builder, const Expr& x, int64_t axis, const Margin& margin) {
  const int64_t size = shape_of(x)[axis];
  if (size == 0) fail(ErrorKind::invalid_model, "axis {} has no elements to repeat", axis);
  limit_table(checked_add(size, margin.before + margin.after));
  Integers sources;
  for (int64_t position = -margin.before; position < size + margin.after; ++position) {
    const int64_t phase = position - floor_div(position, 2 * size) * 2 * size;
    sources.push_back(phase < size ? phase : 2 * size - 1 - phase);
  }
  return x.then("Gather", {builder.list(sources)}, {{"axis", axis}});
}

/// With no negative amounts.
Expr widened(Builder& builder, Expr x, const std::vector<Margin>& margins, Border border,
             double fill) {
  const int64_t rank = x.rank();
  const int64_t first = rank - std::ssize(margins);
  Integers pads(2 * rank);
  for (int64_t axis = first; axis < rank; ++axis) {
    const Margin& margin = margins[axis - first];
    if (border != Border::reflect_even) {
      pads[axis] = margin.before;
      pads[rank + axis] = margin.after;
    } else if (margin != Margin()) {
      x = mirrored(builder, x, axis, margin);
    }
  }
  if (pads == Integers(2 * rank)) return x;
  if (border == Border::replicate || border == Border::reflect) {
    const std::string mode = border == Border::reflect ? "reflect" : "edge";
    return x.then("Pad", {builder.list(pads)}, {{"mode", mode}});
  }
  return x.then("Pad", {builder.list(pads), fill == 0 ? Expr() : x.scalar(fill)});
}

}  // namespace

Border read_border(const Arguments& call, Border last_allowed) {
  return static_cast<Border>(
      call.choice("border", std::span(border_names).first(static_cast<int>(last_allowed) + 1)));
}

std::vector<Margin> read_padding(const Arguments& call, int64_t count) {
  std::vector<Margin> margins;
  for (const Datum& pair : call["padding"].items()) {
    for (const Datum& amount : pair.items()) {
      if (amount.as<int64_t>() < -INT32_MAX || amount.as<int64_t>() > INT32_MAX) {
        call.reject("padding", "padding is limited to {} either way", INT32_MAX);
      }
    }
    margins.push_back({pair.items()[0].as<int64_t>(), pair.items()[1].as<int64_t>()});
  }
  if (!margins.empty() && std::ssize(margins) != count) {
    call.reject("padding", "'padding' has {} pairs, but needs {}", margins.size(), count);
  }
  return margins;
}

Expr bordered(Builder& builder, const Expr& x, const std::vector<Margin>& margins, Border border,
              double fill) {
  // A border mirrors the whole axis, and so comes before the cropping.
  std::vector<Margin> added = margins;
  for (auto& [before, after] : added) {
    before = std::max<int64_t>(before, 0);
    after = std::max<int64_t>(after, 0);
  }
  Expr result = widened(builder, x, added, border, fill);
  for (std::size_t i = 0; i < margins.size(); ++i) {
    if (margins[i] == added[i]) continue;
    const int64_t axis = x.rank() - std::ssize(margins) + static_cast<int64_t>(i);
    const int64_t begin = added[i].before - margins[i].before;
    const int64_t end = shape_of(result)[axis] - (added[i].after - margins[i].after);
    if (end <= begin) fail(ErrorKind::invalid_model, "the padding leaves nothing of axis {}", axis);
    result = result.sliced(axis, begin, end);
  }
  return result;
}

}  // namespace keener::nnef
