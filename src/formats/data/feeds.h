// Reading a model's inputs from the files that a user names.
#pragma once

#include <map>
#include <span>
#include <string>

#include "formats/data/image_input.h"
#include "keener/session.h"

namespace keener {

/// Each argument is NAME=FILE or FILE; those without a name go to the remaining inputs in order. A
/// file is .npy, NNEF's .dat, JPEG or PNG by its contents, or an ONNX tensor by the suffix .pb.
/// Images take their size from `shapes` where it has the input. Errors name the file.
Feeds read_feeds(std::span<const std::string> arguments, std::span<const TensorSpec> inputs,
                 const std::map<std::string, Shape>& shapes, Preprocess preprocess);

}  // namespace keener
