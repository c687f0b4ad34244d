// Between floats and the integers that stand for them: per tensor, per axis or in blocks.

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/axes.h"
#include "ops/cast.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

constexpr std::size_t scale_input = 1;
constexpr std::size_t zero_input = 2;

/// Nothing for a type that is not a quantised one.
std::optional<Range> levels_of(DataType type) {
  switch (type) {
    case DataType::int8: return Range{INT8_MIN, INT8_MAX + 1};
    case DataType::uint8: return Range{0, UINT8_MAX + 1};
    case DataType::int16: return Range{INT16_MIN, INT16_MAX + 1};
    case DataType::uint16: return Range{0, UINT16_MAX + 1};
    case DataType::int32: return Range{INT32_MIN, int64_t{INT32_MAX} + 1};
    default: return std::nullopt;
  }
}

void require_quantized(DataType type) {
  if (!levels_of(type)) reject("{} is not a quantised type", name_of(type));
}

DataType type_attribute(const Attributes& attributes, std::string_view name, DataType otherwise) {
  const int64_t code = attributes.integer(name, 0);
  return code == 0 ? otherwise : data_type_from_onnx(code);
}

/// Tools write a tensor's one scale as a scalar or as a list of one, whatever the axis.
void require_granularity(const ShapeQuery& query) {
  const ValueInfo& scale = query[scale_input];
  require_type(scale, Types::floats);
  const Dim count = product(scale.shape);
  if (query.has(zero_input)) {
    same_size(count, product(query[zero_input].shape), "the numbers of scales and of zero points");
  }
  const int64_t block = query.attributes.integer("block_size", 0);
  if (block < 0) reject("block_size is {}", block);
  if (count == 1 || (!count.is_number() && block == 0)) return;

  const int64_t axis = normalize_axis(query.attributes.integer("axis", 1), query[0].rank());
  Dims shape = query[0].shape;
  if (block == 0) return require_shape(scale, {shape[axis]}, "the scale");
  const std::optional<int64_t> size = shape[axis].number();
  shape[axis] = size ? Dim(ceil_div(*size, block)) : Dim::unknown();
  require_shape(scale, shape, "the scale");
}

Results infer_quantize(const ShapeQuery& query) {
  require_type(query[0], Types::numbers);
  const DataType implied = query.has(zero_input) ? query[zero_input].type : DataType::uint8;
  const ValueInfo result{type_attribute(query.attributes, "output_dtype", implied), query[0].shape};
  require_quantized(result.type);
  if (query.has(zero_input)) require_same_type(result, query[zero_input]);
  require_granularity(query);
  require_type({type_attribute(query.attributes, "precision", DataType::float32)}, Types::floats);
  return single(result);
}

Results infer_dequantize(const ShapeQuery& query) {
  require_quantized(query[0].type);
  if (query.has(zero_input)) require_same_type(query[0], query[zero_input]);
  require_granularity(query);
  const ValueInfo result{type_attribute(query.attributes, "output_dtype", query[scale_input].type),
                         query[0].shape};
  require_type(result, Types::floats);
  return single(result);
}

/// A stretch of the input, with each element's scale and zero point.
struct ScaledStretch {
  std::vector<double> values;
  std::vector<double> scales;
  std::vector<double> zeros;
};

/// Stores what `change` makes of each stretch's values. They are short, since a model's largest
/// tensors come through here.
void map_stretches(const Call& call, const auto& change) {
  const std::vector<double> scales = widen<double>(call[scale_input]);
  const std::vector<double> zeros =
      call.has(zero_input) ? widen<double>(call[zero_input]) : std::vector<double>(scales.size());
  const auto count = static_cast<int64_t>(call[0].size());
  const bool is_per_tensor = scales.size() == 1;
  const AroundAxis around =
      is_per_tensor ? AroundAxis{1, 1, count}
                    : AroundAxis::of(call[0].shape(), call.attributes.integer("axis", 1));
  const int64_t block = is_per_tensor ? 0 : call.attributes.integer("block_size", 0);
  const int64_t blocks = block == 0 ? 0 : ceil_div(around.size, block);

  constexpr int64_t longest = 4096;
  ScaledStretch stretch;
  int64_t outer = 0;
  int64_t position = 0;
  int64_t inner = 0;
  for (int64_t first = 0; first < count; first += longest) {
    const int64_t length = std::min(longest, count - first);
    for (auto* list : {&stretch.values, &stretch.scales, &stretch.zeros}) list->resize(length);
    load_elements<double>(call[0], first, 1, stretch.values);
    for (int64_t i = 0; i < length; ++i) {
      const int64_t at =
          block == 0 ? position : (outer * blocks + position / block) * around.inner + inner;
      stretch.scales[i] = scales[at];
      stretch.zeros[i] = zeros[at];
      if (++inner < around.inner) continue;
      inner = 0;
      if (++position < around.size) continue;
      position = 0;
      ++outer;
    }
    change(stretch);
    store_elements<double>(stretch.values, call.outputs[0], first);
  }
}

void round_to_type(DataType type, std::vector<double>& values) {
  Tensor rounded(type, {std::ssize(values)});
  narrow(values, rounded);
  load_elements<double>(rounded, 0, 1, values);
}

void compute_quantize(const Call& call) {
  const DataType precision = type_attribute(call.attributes, "precision", call[scale_input].type());
  const Range levels = levels_of(call.outputs[0].type()).value_or(Range());
  map_stretches(call, [&](ScaledStretch& stretch) {
    std::vector<double>& values = stretch.values;
    round_to_type(precision, values);
    round_to_type(precision, stretch.scales);
    std::ranges::transform(values, stretch.scales, values.begin(), std::divides());
    round_to_type(precision, values);
    std::ranges::transform(values, stretch.zeros, values.begin(), [&](double x, double zero) {
      // In this order NaN becomes the lowest level. Storing saturates at the highest.
      return std::max(static_cast<double>(levels.begin), std::nearbyint(x) + zero);
    });
  });
}

void compute_dequantize(const Call& call) {
  map_stretches(call, [](ScaledStretch& stretch) {
    for (std::size_t i = 0; i < stretch.values.size(); ++i) {
      stretch.values[i] = (stretch.values[i] - stretch.zeros[i]) * stretch.scales[i];
    }
  });
}

constexpr auto quantize_family = std::to_array<Operator>({
    {.name = "QuantizeLinear",
     .min_inputs = 2,
     .max_inputs = 3,
     .attributes = "axis block_size output_dtype precision saturate",
     .infer = infer_quantize,
     .compute = compute_quantize},
    {.name = "DequantizeLinear",
     .min_inputs = 2,
     .max_inputs = 3,
     .attributes = "axis block_size output_dtype",
     .infer = infer_dequantize,
     .compute = compute_dequantize},
});

}  // namespace

Family quantize_operators() { return quantize_family; }

}  // namespace keener
