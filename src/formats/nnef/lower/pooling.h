// Windows over every axis of a tensor, the batch and the channels included.
#pragma once

#include "formats/nnef/lower/window.h"

namespace keener::nnef {

enum class Pooling { maximum, mean };

Expr pooled(Builder& builder, Expr x, Window window, Pooling pooling, Border border);

/// The call's own, which scales `x` down or up.
Window forward_window(const Arguments& call, const Expr& x);
Window reverse_window(const Arguments& call, const Expr& x);

}  // namespace keener::nnef
