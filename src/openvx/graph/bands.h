// Runs kernels that work on rows, band by band, so that what they hand each other stays in cache.
#pragma once

#include "openvx/graph/definition.h"

namespace keener::vx {

/// The threads' memory, kept from one run to the next.
class Workspace {
 public:
  std::uint8_t* reserve(int64_t bytes);

 private:
  std::shared_ptr<void> memory_;
  int64_t bytes_ = 0;
};

/// The calls are in order. The outputs of all but the last are images that only these calls read,
/// and never exist whole: each band computes the rows of them that it needs, with their margins.
void run_in_bands(std::span<const Call> calls, Workspace& workspace);

}  // namespace keener::vx
