// Which types the operators and the built-in functions take, and what they give.
#pragma once

#include "formats/nnef/language/syntax.h"

namespace keener::nnef {

Type unary_type(const Place& symbol, const Type& operand);
Type binary_type(const Place& symbol, const Type& left, const Type& right);
Type builtin_type(const Place& name, const Type& argument);

}  // namespace keener::nnef
