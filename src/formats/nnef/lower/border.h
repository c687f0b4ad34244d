// Padding and cropping, and what lies beyond a tensor's edges.
#pragma once

#include "formats/nnef/lower/arguments.h"

namespace keener::nnef {

/// Each operation takes those up to one of them.
enum class Border { constant, replicate, reflect, reflect_even, ignore };

Border read_border(const Arguments& call, Border last_allowed);

/// What is added before and after an axis. A negative amount crops.
struct Margin {
  int64_t before = 0;
  int64_t after = 0;

  bool operator==(const Margin&) const = default;
};

/// None, or `count`.
std::vector<Margin> read_padding(const Arguments& call, int64_t count);

/// `margins` are for the last axes. `fill` is what a constant or an ignored border holds.
Expr bordered(Builder& builder, const Expr& x, const std::vector<Margin>& margins, Border border,
              double fill = 0);

}  // namespace keener::nnef
