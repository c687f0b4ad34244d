// Doing a long job in pieces of a bounded size.
#pragma once

#include <algorithm>

#include "base/arithmetic.h"

namespace keener::vta {

/// Visits `total` items as ranges of `size`, of which the last may be shorter.
void for_each_piece(int64_t total, int64_t size, const auto& visit) {
  for (int64_t begin = 0; begin < total; begin += size) {
    visit(Range{begin, std::min(begin + size, total)});
  }
}

}  // namespace keener::vta
