// Up- and down-sampling by whole factors.
#include "formats/nnef/lower/resampling.h"

#include "base/arithmetic.h"
#include "formats/nnef/lower/operations.h"
#include "formats/nnef/lower/pooling.h"

namespace keener::nnef {
namespace {

Lowered lower_nearest_downsample(const Arguments& call) {
  Expr x = call.tensor("input");
  const Integers factors = spatial_factors(call, "factor");
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (factors[axis] > 1) x = x.sliced(axis, 0, INT64_MAX, factors[axis]);
  }
  return {x};
}

Lowered lower_area_downsample(const Arguments& call) {
  const Expr x = call.tensor("input");
  const Integers factors = spatial_factors(call, "factor");
  Window window = automatic_window(shape_of(x), factors, factors);
  for (WindowAxis& axis : window) axis.pad_begin = axis.pad_end = 0;
  return {pooled(call.builder(), x, window, Pooling::mean, Border::constant)};
}

Expr enlarged(Builder& builder, const Expr& x, const Integers& factors, Attributes attributes) {
  Shape sizes = shape_of(x);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    sizes[axis] = checked_multiply(sizes[axis], factors[axis]);
  }
  return x.then("Resize", {{}, {}, builder.list(sizes)}, std::move(attributes));
}

Lowered lower_nearest_upsample(const Arguments& call) {
  return {enlarged(call.builder(), call.tensor("input"), spatial_factors(call, "factor"),
                   {{"coordinate_transformation_mode", std::string("asymmetric")},
                    {"nearest_mode", std::string("floor")}})};
}

Lowered lower_multilinear_upsample(const Arguments& call) {
  Builder& builder = call.builder();
  const Integers factors = spatial_factors(call, "factor");
  const Sampling sampling = read_sampling(call, "method");
  const Border border = read_border(call, Border::reflect_even);
  // One item out, an even reflection is the edge, which is what Resize takes there.
  const bool needs_border =
      sampling != Sampling::aligned && (border == Border::constant || border == Border::reflect);
  std::vector<Margin> added;
  std::vector<Margin> cropped;
  for (const int64_t factor : factors) {
    const int64_t width = needs_border && factor > 1 ? 1 : 0;
    added.push_back({width, width});
    cropped.push_back({-width * factor, -width * factor});
  }
  constexpr std::array modes{"half_pixel", "asymmetric", "align_corners"};
  const Expr whole = enlarged(
      builder, bordered(builder, call.tensor("input"), added, border), factors,
      {{"mode", std::string("linear")},
       {"coordinate_transformation_mode", std::string(modes.at(static_cast<int>(sampling)))}});
  return {bordered(builder, whole, cropped, border)};
}

constexpr auto resampling_family = std::to_array<Operation>({
    {"nearest_downsample", lower_nearest_downsample},
    {"area_downsample", lower_area_downsample},
    {"nearest_upsample", lower_nearest_upsample},
    {"multilinear_upsample", lower_multilinear_upsample},
});

}  // namespace

Sampling read_sampling(const Arguments& call, std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>({"symmetric", "asymmetric", "aligned"});
  return static_cast<Sampling>(call.choice(name, names));
}

Integers spatial_factors(const Arguments& call, std::string_view name) {
  const int64_t rank = call.tensor("input").rank();
  if (rank < 2) call.reject("input", "the input needs a batch axis and a channel axis");
  Integers factors = call.sizes(name, rank - 2);
  factors.insert(factors.begin(), 2, 1);
  return factors;
}

Operations resampling_operations() { return resampling_family; }

}  // namespace keener::nnef
