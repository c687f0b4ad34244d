#pragma once

#include "convert/script.h"

namespace keener::converter {

/// For a graph whose inputs have fixed shapes. Throws, naming all the nodes that NNEF cannot say.
WrittenModel to_nnef(Graph graph, std::string_view name);

}  // namespace keener::converter
