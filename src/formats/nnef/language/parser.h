// From text to trees, by syntax alone.
#pragma once

#include "formats/nnef/language/syntax.h"

namespace keener::nnef {

inline constexpr std::string_view fragments_extension = "KHR_enable_fragment_definitions";

Document parse_document(const Source& source);
std::vector<Quantization> parse_quantizations(const Source& source);
/// A text of nothing but fragments.
std::vector<Fragment> parse_fragments(const Source& source);

}  // namespace keener::nnef
