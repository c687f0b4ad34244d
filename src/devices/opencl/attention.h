// ScaledAttention's operands, and its algorithm for a device with local memory.
#pragma once

#include "devices/opencl/implementation.h"

namespace keener::opencl {

struct AttentionSize {
  explicit AttentionSize(const Workload& workload);

  int64_t matrices;
  int64_t queries;
  int64_t keys;
  /// Of a query or a key.
  int64_t depth;
  /// Of a value.
  int64_t columns;
};

/// One of the first three inputs, repeated to the whole batch.
View in_attention_batch(const Recipe& recipe, std::size_t input);

/// Nothing unless the rows are short enough for the device's local memory.
std::optional<Way> streamed_attention_way(const Hardware& hardware, const AttentionSize& size);
void add_streamed_attention(Recipe& recipe);

}  // namespace keener::opencl
