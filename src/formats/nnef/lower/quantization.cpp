#include "formats/nnef/lower/quantization.h"

#include <algorithm>
#include <cmath>

#include "formats/nnef/lower/operations.h"
#include "ops/elements.h"

namespace keener::nnef {
namespace {

/// The least and the greatest code.
struct Levels {
  double lowest = 0;
  double highest = 0;
};

Levels levels_of(const Arguments& call) {
  const int64_t bits = call.integer("bits");
  const bool is_signed = call.has("signed") && call.flag("signed");
  const bool is_symmetric = is_signed && call.flag("symmetric");
  if (bits < (is_symmetric ? 2 : 1) || bits > 64) call.reject("bits", "it cannot be {}", bits);
  const double count = std::exp2(static_cast<double>(bits));
  if (!is_signed) return {0, count - 1};
  return {-count / 2 + (is_symmetric ? 1 : 0), count / 2 - 1};
}

Expr power_of_two(const Expr& exponent) { return exponent.scalar(2).then("Pow", {exponent}); }

Lowered lower_min_max(const Arguments& call) {
  const auto [lowest, highest] = levels_of(call);
  const std::vector<Expr> all = call.aligned({"x", "min", "max"});
  const Expr &least = all[1], &most = all[2];
  const Expr width = most - least;
  const Expr steps = rounded((clamped(all[0], least, most) - least) / width * (highest - lowest));
  return {steps / (highest - lowest) * width + least};
}

Lowered lower_zero_point(const Arguments& call) {
  const auto [lowest, highest] = levels_of(call);
  const std::vector<Expr> all = call.aligned({"x", "zero_point", "scale"});
  const Expr &x = all[0], zero = all[1].cast(DataType::float32), &scale = all[2];
  return {(clamped(rounded(x / scale) + zero, x.scalar(lowest), x.scalar(highest)) - zero) * scale};
}

Lowered lower_logarithmic(const Arguments& call) {
  const std::vector<Expr> both = call.aligned({"x", "max"});
  const Expr& x = both[0];
  const Expr top = log2_of(both[1]).then("Ceil");
  const Expr exponent = clamped(log2_of(x.then("Abs")), top - levels_of(call).highest, top);
  return {x.then("Sign") * power_of_two(rounded(exponent))};
}

/// A linear quantisation whose parameters are constants, and vary along one axis at most.
struct Grid {
  std::vector<double> scales;
  std::vector<double> zeros;
  int64_t axis = 0;
};

std::optional<Grid> grid_of(const Arguments& line) {
  const bool has_range = line.has("min");
  if (!has_range && !line.has("scale")) return std::nullopt;
  const Shape shape = shape_of(line.tensor("x"));
  Grid grid;
  int64_t count = 1;
  std::array<std::vector<double>, 2> lists;
  for (const int i : {0, 1}) {
    const Tensor given = line.builder().contents_of(line.tensor(
        has_range ? std::array{"min", "max"}[i] : std::array{"scale", "zero_point"}[i]));
    if (!given) return std::nullopt;
    lists[i] = widen<double>(given);
    for (int64_t axis = 0; axis < std::ssize(given.shape()); ++axis) {
      const int64_t size = given.shape()[axis];
      if (size == 1) continue;
      if (axis >= std::ssize(shape) || size != shape[axis] || (count > 1 && axis != grid.axis)) {
        return std::nullopt;
      }
      grid.axis = axis;
      count = size;
    }
  }
  for (std::vector<double>& list : lists) list.resize(count, list.front());
  grid.scales = lists[0];
  grid.zeros = lists[1];
  const auto [lowest, highest] = levels_of(line);
  for (int64_t i = 0; i < count && has_range; ++i) {
    grid.scales[i] = (lists[1][i] - lists[0][i]) / (highest - lowest);
    grid.zeros[i] = lowest - lists[0][i] / grid.scales[i];
  }
  return grid;
}

/// Whether ONNX's conversions can use it with codes of this type.
bool suits(const Grid& grid, DataType type) {
  // A range in decimals puts a level on zero only so exactly.
  constexpr double slack = 2e-3;
  const Levels held = type == DataType::int8    ? Levels{INT8_MIN, INT8_MAX}
                      : type == DataType::uint8 ? Levels{0, UINT8_MAX}
                                                : Levels();
  const auto is_code = [&](double zero) {
    const double code = std::round(zero);
    return std::abs(zero - code) < slack && code >= held.lowest && code <= held.highest;
  };
  const auto is_ordinary = [](double scale) { return scale > 1e-30 && scale < 1e30; };
  return (held.highest > 0 || type == DataType::int32) &&
         std::ranges::all_of(grid.zeros, is_code) && std::ranges::all_of(grid.scales, is_ordinary);
}

/// A scalar, or a list.
Expr grid_parameter(Builder& builder, std::vector<double> values, DataType type) {
  if (!is_float(type)) {
    for (double& value : values) value = std::round(value);
  }
  const Shape shape = values.size() == 1 ? Shape() : Shape{std::ssize(values)};
  return builder.constant(converted(Tensor::from(shape, values), type));
}

/// For fewer levels than the bytes have.
Expr within_levels(Builder& builder, const Expr& x, const Grid& grid, const Levels& levels) {
  const auto bound = [&](double code) {
    std::vector<double> values = grid.scales;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= code - std::round(grid.zeros[i]);
    return builder.padded_to(grid_parameter(builder, values, DataType::float32),
                             x.rank() - grid.axis);
  };
  const Expr least = bound(levels.lowest);
  const Expr most = bound(levels.highest);
  return grid.scales.size() == 1 ? x.then("Clip", {least, most}) : clamped(x, least, most);
}

void require_fitting_parameters(const Arguments& line) {
  Shape shape = shape_of(line.tensor("x"));
  for (const char* name : {"min", "max", "scale", "zero_point"}) {
    const Shape own = line.has(name) ? shape_of(line.tensor(name)) : Shape();
    const auto fits = [](int64_t part, int64_t whole) { return part == 1 || part == whole; };
    if (std::ranges::mismatch(own, shape, fits).in1 == own.end()) continue;
    line.reject(name, "this is {}, which does not broadcast to the tensor's {}", shape_text(own),
                shape_text(shape));
  }
}

constexpr auto quantization_family = std::to_array<Operation>({
    {"linear_quantize min_max_linear_quantize", lower_min_max},
    {"zero_point_linear_quantize", lower_zero_point},
    {"logarithmic_quantize", lower_logarithmic},
});

}  // namespace

Expr annotated(const Arguments& line) {
  require_fitting_parameters(line);
  Builder& builder = line.builder();
  const Levels levels = levels_of(line);
  const DataType type = levels.lowest < 0 ? DataType::int8 : DataType::uint8;
  const std::optional<Grid> grid = grid_of(line);
  const double steps = levels.highest - levels.lowest;
  if (!grid || steps > UINT8_MAX || !suits(*grid, type)) {
    return find_operation(line.operation())->lower(line).front();
  }
  Expr x = line.tensor("x");
  if (steps < UINT8_MAX) x = within_levels(builder, x, *grid, levels);
  const Expr scales = grid_parameter(builder, grid->scales, DataType::float32);
  const Expr zeros = grid_parameter(builder, grid->zeros, type);
  const Expr codes = x.then("QuantizeLinear", {scales, zeros},
                            scales.rank() == 0 ? Attributes() : Attributes{{"axis", grid->axis}});
  return builder.dequantized(codes, scales, zeros, grid->axis);
}

Expr decoded(const Arguments& line) {
  require_fitting_parameters(line);
  Builder& builder = line.builder();
  const Expr codes = line.tensor("x");
  if (const std::optional<Grid> grid = grid_of(line); grid && suits(*grid, codes.type())) {
    return builder.dequantized(codes, grid_parameter(builder, grid->scales, DataType::float32),
                               grid_parameter(builder, grid->zeros, codes.type()), grid->axis);
  }
  const auto [lowest, highest] = levels_of(line);
  const auto parameter = [&](std::string_view name) {
    return builder.padded_to(line.tensor(name), codes.rank()).cast(DataType::float32);
  };
  const Expr x = codes.cast(DataType::float32);
  if (line.has("scale")) return (x - parameter("zero_point")) * parameter("scale");
  if (!line.has("min")) return power_of_two(x + (log2_of(parameter("max")).then("Ceil") - highest));
  const Expr least = parameter("min");
  return (x - lowest) / (highest - lowest) * (parameter("max") - least) + least;
}

Expr decoded(const Expr& codes, const StoredRange& range, int bits) {
  const Expr x = codes.cast(DataType::float32);
  const double count = std::exp2(bits);
  if (!range.is_logarithmic)
    return x / (count - 1) * (double{range.most} - range.least) + range.least;
  const double top = std::ceil(std::log2(range.most));
  if (range.least == 0) return power_of_two(x + (top - (count - 1)));
  // The highest bit is the sign.
  const Expr sign = (x / (count / 2)).then("Floor");
  return power_of_two(x - sign * (count / 2) + (top - (count / 2 - 1))) * (sign * -2 + 1);
}

Operations quantization_operations() { return quantization_family; }

}  // namespace keener::nnef
