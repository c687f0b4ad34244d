// Operations that a document only declares, and that the caller supplies.
#pragma once

#include "formats/nnef/lower/arguments.h"

namespace keener::nnef {

/// The operator gets the tensors in the order of the parameters, and the rest as attributes.
Datum call_custom_operator(const Invocation& invocation, const CustomOperator& definition,
                           Builder& builder);

}  // namespace keener::nnef
