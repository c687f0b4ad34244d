// Naming a file in errors.
#pragma once

#include <filesystem>

#include "base/error.h"

namespace keener {

/// Runs `work`, and names the file in any Error that it throws.
template <typename Work>
auto in_file(const std::filesystem::path& path, const Work& work) {
  return with_context([&] { return "'" + path.string() + "'"; }, work);
}

}  // namespace keener
