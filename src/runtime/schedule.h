// Ways of doing a workload, as plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keener {

using std::int64_t;

enum class Algorithm {
  reference,
  direct,
  depthwise,
  winograd2,
  winograd4,
  winograd4_compact,
  /// For a Pipeline or a Fusion.
  bands,
  /// For BatchSlices.
  slices,
  /// `direct`, on inputs and weights that are rounded to bfloat16.
  bfloat16,
  /// For an Upload or a Download.
  transfer,
  /// `direct` and `winograd4`, with a third of the multiplications traded for additions.
  paired,
  winograd4_paired,
  /// Attention that takes a block of keys at a time, and never stores its scores.
  streamed,
};

/// How to do a workload. On the CPU, only an operator's algorithm can change the result's bits.
/// Fields that an algorithm does not use are 0.
struct Schedule {
  Algorithm algorithm = Algorithm::direct;
  /// What is summed in registers at once.
  int64_t tile_rows = 0;
  int64_t tile_columns = 0;
  /// The most that one task does. Tasks are what threads share.
  int64_t block_rows = 0;
  int64_t block_columns = 0;
  /// How much of a long sum is done before moving on, so that its inputs stay in cache.
  int64_t block_depth = 0;
  /// Fetch weights ahead of their use.
  bool prefetch = false;
  /// For a Fusion: bit i is set if link i and the next are in one Pipeline. So 0 means one after
  /// the other.
  int64_t joins = 0;
  /// For a Pipeline: each link's own.
  std::vector<Schedule> links;

  // For a device whose work-items come in groups. There, `block_depth` is how much of a sum a group
  // stages in local memory, if any.

  /// The floats that a work-item loads and computes as one.
  int64_t vector = 0;
  /// The work-items in a group. Those along its depth share each sum.
  int64_t group_rows = 0;
  int64_t group_columns = 0;
  int64_t group_depth = 0;
  /// How many groups share each sum, where there are too few sums to fill the device.
  int64_t splits = 0;

  bool operator==(const Schedule&) const = default;
};

/// For people, such as "winograd4 tile 6x64 block 24x128 prefetch".
std::string schedule_text(const Schedule& schedule);

/// The form that banks, tuned models and the network carry: the algorithm and then `field=number`
/// for each that is not 0, with each link's the same way after "; ".
std::string encode_schedule(const Schedule& schedule);
/// Nothing if the text is malformed, or has a name that this release does not know. A device must
/// still accept the result before it is used.
std::optional<Schedule> decode_schedule(std::string_view text);

}  // namespace keener
