#pragma once

#include "formats/onnx/draft_file.h"

namespace keener {

/// A model of either format as ONNX that can be edited, if read_model takes it without gaps.
onnx::DraftFile read_as_draft(const std::filesystem::path& path);

}  // namespace keener
