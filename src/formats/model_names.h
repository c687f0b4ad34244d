// What the suffix of a model's path says. Reading goes by contents; writing and serving by these.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace keener {

enum class ModelForm { onnx, nnef_folder, nnef_tar, nnef_gzipped_tar };

/// Nothing for an unknown suffix. Case and a final '/' mean nothing.
std::optional<ModelForm> form_named_by(const std::filesystem::path& path);

inline bool has_nnef_name(const std::filesystem::path& path) {
  return form_named_by(path).value_or(ModelForm::onnx) != ModelForm::onnx;
}

/// The last part without any such suffix: "net" for "models/net.nnef.tgz".
std::string model_name(const std::filesystem::path& path);

/// For the tools that write only ONNX. Throws if `output` would pass for NNEF.
void require_onnx_name(const std::filesystem::path& output);

}  // namespace keener
