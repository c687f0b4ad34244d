// Reading environment variables.
#pragma once

#include <cstdlib>

namespace keener {

/// Null if it is unset or empty.
inline const char* environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

}  // namespace keener
