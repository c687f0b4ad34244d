// Keener's C++ interface: open a model with Session, and run it on Tensors.
#pragma once

#include "keener/custom_operator.h"  // IWYU pragma: export
#include "keener/error.h"            // IWYU pragma: export
#include "keener/session.h"          // IWYU pragma: export
#include "keener/tensor.h"           // IWYU pragma: export
