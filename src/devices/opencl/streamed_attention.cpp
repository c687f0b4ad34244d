// Attention in one kernel, whose memory does not grow with the square of the length. A schedule's
// `tile_columns` counts keys.
#include <algorithm>

#include "base/arithmetic.h"
#include "devices/opencl/attention.h"
#include "devices/opencl/product.h"

namespace keener::opencl {
namespace {

constexpr int64_t streamed_vector = 4;

/// As attention.cl lays out its local memory and its registers.
bool streams_within(const Schedule& schedule, const AttentionSize& size, int64_t local_bytes) {
  constexpr int64_t most_vectors_held = 32;
  const auto odd = [](int64_t floats) { return ceil_div(floats, streamed_vector) | 1; };
  const int64_t tile_vectors = ceil_div(size.columns, schedule.group_columns * streamed_vector);
  const int64_t stage =
      block_width(schedule) *
      odd(std::max(size.depth, tile_vectors * schedule.group_columns * streamed_vector));
  const int64_t by_rows = block_height(schedule) * (odd(size.depth) + odd(block_width(schedule)) +
                                                    odd(schedule.group_columns));
  const int64_t held = stage / group_size(schedule) + schedule.tile_rows * tile_vectors;
  return (stage + by_rows) * streamed_vector * int64_t{sizeof(float)} < local_bytes &&
         held <= most_vectors_held;
}

}  // namespace

std::optional<Way> streamed_attention_way(const Hardware& hardware, const AttentionSize& size) {
  if (!hardware.has_near_local_memory) return std::nullopt;
  Way way{{.algorithm = Algorithm::streamed,
           .tile_rows = 4,
           .tile_columns = 4,
           .vector = streamed_vector,
           .group_rows = 8,
           .group_columns = size.columns > 32 ? 16 : 8},
          {{&Schedule::tile_rows, {1, 2, 3, 4, 5, 6, 8}},
           {&Schedule::tile_columns, {1, 2, 3, 4, 5, 6, 8}},
           {&Schedule::group_rows, {2, 4, 8, 16, 32}},
           {&Schedule::group_columns, {4, 8, 16, 32}}},
          [size, local_bytes = hardware.local_bytes](const Schedule& schedule) {
            return streams_within(schedule, size, local_bytes);
          }};
  Schedule& guess = way.guess;
  // Larger tiles load less for each multiplication, but every compute unit should have a group.
  while (guess.tile_rows > 1 &&
         (size.matrices * ceil_div(size.queries, block_height(guess)) < hardware.compute_units ||
          block_height(guess) >= 2 * size.queries)) {
    guess.tile_rows /= 2;
  }
  while (guess.tile_columns > 1 && !way.allows(guess)) guess.tile_columns /= 2;
  if (!way.allows(guess) || group_size(guess) > hardware.largest_group) return std::nullopt;
  return way;
}

void add_streamed_attention(Recipe& recipe) {
  const Schedule& schedule = recipe.schedule;
  const Attributes& attributes = recipe.workload.attributes;
  const AttentionSize size(recipe.workload);
  const Shape scores = attention_scores_shape(recipe.workload);
  const std::size_t batch_axes = scores.size() - 2;
  View keys = in_attention_batch(recipe, AttentionInput::keys);
  AxisOrder transposed = row_major_order(scores.size());
  std::swap(transposed[batch_axes], transposed.back());
  keys.layout = keys.layout.permuted(transposed);

  KernelCall call("attention", streamed_vector, group_size(schedule));
  pass_matrices(call, "queries", in_attention_batch(recipe, AttentionInput::queries), batch_axes);
  pass_matrices(call, "keys", keys, batch_axes);
  pass_matrices(call, "values", in_attention_batch(recipe, AttentionInput::values), batch_axes);
  pass_matrices(call, "mask", recipe.input(AttentionInput::mask).broadcast_to(scores), batch_axes);
  pass_matrices(call, "output", recipe.output(), batch_axes);
  call.use("tile")
      .define("KEYS", size.keys)
      .define("DEPTH", size.depth)
      .define("COLUMNS", size.columns)
      .define("TILE_ROWS", schedule.tile_rows)
      .define("TILE_KEYS", schedule.tile_columns)
      .define("GROUP_ROWS", schedule.group_rows)
      .define("GROUP_COLUMNS", schedule.group_columns)
      .define("SCALE", float_text(attributes.real("scale", 1)))
      .define_flag("ZEROES_MASKED_ROWS", attributes.flag("zero_masked_rows"));
  recipe.add(call, size.matrices * ceil_div(size.queries, block_height(schedule)), size.queries);
}

}  // namespace keener::opencl
