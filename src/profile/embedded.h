// Files that are built into the command, so that it needs none beside it.
#pragma once

#include <string_view>

namespace keener::profile {

std::string_view opencl_layer_file();

std::string_view page_markup();
std::string_view page_style();
/// All the scripts, as one.
std::string_view page_script();

}  // namespace keener::profile
