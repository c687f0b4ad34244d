// Reading NNEF models.
#pragma once

#include "formats/model_file.h"
#include "formats/nnef/container.h"

namespace keener::nnef {

struct Reading {
  /// Every value has its type and shape, and every node but a custom one is one of ONNX's own.
  ModelFile model;
  /// Those that it came from.
  std::vector<std::filesystem::path> files;
};

/// Errors point into the text.
Reading read(Container& container, std::span<const CustomOperator> operators = {},
             Weights weights = Weights::required);

}  // namespace keener::nnef
