// A model's bytes with small changes. Whatever is not changed stays as it was, known or not.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "formats/onnx/messages.h"
#include "formats/onnx/rope.h"

namespace keener::onnx {

/// From a tensor's external location to the one that it is to have.
using Relocate = std::function<std::string(std::string_view)>;

/// `model` with `property` as the last of its metadata and the only one with that key, and with
/// every external tensor relocated, even in subgraphs and functions.
Rope rewrite(std::string_view model, const Entry& property, const Relocate& relocate);

}  // namespace keener::onnx
