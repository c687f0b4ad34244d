// Operators on the bits of integers.

#include <array>
#include <climits>
#include <functional>

#include "ops/families.h"
#include "ops/rows.h"
#include "ops/rules.h"

namespace keener {
namespace {

Results infer_bits(const ShapeQuery& query) {
  const DataType type = query[0].type;
  if (is_float(type)) reject("an input is {}, but must be an integer", name_of(type));
  if (!query.has(1)) return single_like(query[0]);
  require_same_type(query[0], query[1]);
  return single(type, broadcast_shapes(query[0].shape, query[1].shape));
}

template <typename Function>
void compute_bitwise(const Call& call) {
  combine_elements<int64_t>(call[0], call[1], call.outputs[0], Function());
}

void compute_bitwise_not(const Call& call) {
  if (call[0].type() == DataType::boolean) {
    return map_elements<int64_t>(call[0], call.outputs[0], std::logical_not());
  }
  map_elements<int64_t>(call[0], call.outputs[0], std::bit_not());
}

bool shifts_left(const Attributes& attributes) {
  if (!attributes.has("direction")) reject("attribute 'direction' is missing");
  return choice_of(attributes, "direction", {"LEFT", "RIGHT"}) == 0;
}

Results infer_shift(const ShapeQuery& query) {
  shifts_left(query.attributes);
  return infer_bits(query);
}

// Narrow types are extended to 64 bits and cut back, so a shift past their own width empties them.
constexpr uint64_t widest = sizeof(uint64_t) * CHAR_BIT;

void compute_shift(const Call& call) {
  Tensor& output = call.outputs[0];
  if (shifts_left(call.attributes)) {
    combine_elements<uint64_t>(call[0], call[1], output,
                               [](uint64_t x, uint64_t by) { return by < widest ? x << by : 0; });
  } else if (output.type() == DataType::uint64) {
    combine_elements<uint64_t>(call[0], call[1], output,
                               [](uint64_t x, uint64_t by) { return by < widest ? x >> by : 0; });
  } else {
    combine_elements<int64_t>(call[0], call[1], output, [](int64_t x, int64_t by) {
      return x >> std::min(static_cast<uint64_t>(by), widest - 1);
    });
  }
}

/// Each row of bytes holds `count` numbers of `bits` each, from the low bits up, and perhaps more.
/// If `centred`, the middle level is taken from each, and the result is signed.
Results infer_unpack_bits(const ShapeQuery& query) {
  const int64_t bits = query.attributes.get<int64_t>("bits");
  const int64_t count = query.attributes.get<int64_t>("count");
  if (bits != 2 && bits != 4 && bits != 8) {
    fail(ErrorKind::unsupported, "weights of {} bits are not supported", bits);
  }
  require_same_type(query[0], {.type = DataType::uint8});
  require_min_rank(query[0], 2, "the packed weights");
  const Dim row_bytes = product(std::span(query[0].shape).subspan(1));
  if (count < 0 || row_bytes.number().value_or(INT64_MAX) < ceil_div(count, 8 / bits)) {
    reject("rows of {} cannot hold {} numbers", shape_text(query[0].shape), count);
  }
  return single(query.attributes.flag("centred") ? DataType::int8 : DataType::uint8,
                {query[0].shape[0], count});
}

void compute_unpack_bits(const Call& call) {
  const int64_t bits = call.attributes.get<int64_t>("bits");
  const Shape& shape = call.outputs[0].shape();
  const std::span<const std::uint8_t> packed = call[0].values<std::uint8_t>();
  const int middle = call.attributes.flag("centred") ? 1 << (bits - 1) : 0;
  auto* next = static_cast<std::uint8_t*>(call.outputs[0].data());
  for (int64_t row = 0; row < shape[0]; ++row) {
    const std::uint8_t* bytes = &packed[row * (packed.size() / shape[0])];
    for (int64_t bit = 0; bit < shape[1] * bits; bit += bits) {
      *next++ = (bytes[bit / 8] >> bit % 8 & ((1 << bits) - 1)) - middle;
    }
  }
}

template <typename Function>
constexpr Operator bitwise(std::string_view name) {
  return {.name = name,
          .min_inputs = 2,
          .max_inputs = 2,
          .infer = infer_bits,
          .compute = compute_bitwise<Function>};
}

constexpr auto bit_family = std::to_array<Operator>({
    bitwise<std::bit_and<>>("BitwiseAnd"),
    bitwise<std::bit_or<>>("BitwiseOr"),
    bitwise<std::bit_xor<>>("BitwiseXor"),
    {.name = "BitwiseNot", .infer = infer_bits, .compute = compute_bitwise_not},
    {.name = "BitShift",
     .min_inputs = 2,
     .max_inputs = 2,
     .attributes = "direction",
     .infer = infer_shift,
     .compute = compute_shift},
});

}  // namespace

extern const Operator unpack_bits_operator{
    .name = "UnpackBits", .infer = infer_unpack_bits, .compute = compute_unpack_bits};

Family bit_operators() { return bit_family; }

}  // namespace keener
