// Listing a model's inputs in a message.
#pragma once

#include <span>
#include <string>

#include "keener/session.h"

namespace keener {

/// Such as "'ids', 'mask'", or "none".
inline std::string quoted_names(std::span<const TensorSpec> specs) {
  std::string names;
  for (const TensorSpec& spec : specs) names += (names.empty() ? "'" : ", '") + spec.name + "'";
  return names.empty() ? "none" : names;
}

}  // namespace keener
