// Lines of graph.quant, and quantised tensor files.
#pragma once

#include "formats/nnef/lower/arguments.h"
#include "formats/nnef/tensor_file.h"

namespace keener::nnef {

/// A line's effect on a tensor. That is a pair of ONNX's conversions where bytes can hold its
/// levels, so that the layers around it reach the integer kernels.
Expr annotated(const Arguments& line);

/// The real numbers for which the line's tensor holds the codes.
Expr decoded(const Arguments& line);

/// The same by the range in an old file's header.
Expr decoded(const Expr& codes, const StoredRange& range, int bits);

}  // namespace keener::nnef
