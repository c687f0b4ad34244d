// A request's target, whichever protocol it belongs to.
#pragma once

#include <string>
#include <string_view>

namespace keener::serve {

/// What stands before any query.
std::string_view path_of(std::string_view target);

/// Throws a Failure on a bad escape.
std::string percent_decoded(std::string_view text);

/// Throws the Failure for a path that has no route.
[[noreturn]] void refuse_path(std::string_view path);

}  // namespace keener::serve
