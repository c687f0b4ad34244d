// The signatures of the standard operations. What they compute is in ../lower.
#pragma once

#include <span>

#include "formats/nnef/language/syntax.h"

namespace keener::nnef {

std::span<const Fragment> standard_operations();
/// Null if there is none of that name.
const Fragment* find_standard_operation(std::string_view name);

}  // namespace keener::nnef
