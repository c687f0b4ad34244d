#pragma once

#include "formats/nnef/language/syntax.h"

namespace keener::nnef {

/// Applies every rule that needs no shapes, also to fragments that nothing calls and to branches
/// that are not taken. It readies the document for `expand`; its fragments must then stay in place.
void check(Document& document);

}  // namespace keener::nnef
