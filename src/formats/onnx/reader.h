// Reading ONNX models.
#pragma once

#include <filesystem>

#include "formats/model_file.h"
#include "formats/onnx/external_data.h"

namespace keener::onnx {

bool starts_like_a_model(std::string_view bytes);

/// Throws if the bytes are not a whole model, but does not look into its graph.
Metadata read_metadata(std::string_view bytes);

/// `path` says where external data is looked for. It is empty for a model in memory.
ModelFile read(const Stored& model, const std::filesystem::path& path,
               std::span<const CustomOperator> operators);

}  // namespace keener::onnx
