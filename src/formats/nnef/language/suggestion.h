#pragma once

#include <span>
#include <string>
#include <string_view>

namespace keener::nnef {

/// "; did you mean 'conv'?", if one of the names is a slip of the hand away from `typed`.
std::string suggestion(std::string_view typed, std::span<const std::string_view> names);

}  // namespace keener::nnef
