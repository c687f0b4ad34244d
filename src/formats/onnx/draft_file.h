// Drafts from files, to files, and to the engine.
#pragma once

#include <filesystem>
#include <vector>

#include "formats/model_file.h"
#include "formats/onnx/draft.h"
#include "formats/onnx/messages.h"

namespace keener::onnx {

struct DraftFile {
  Draft draft;
  /// The model, and the files of its external data.
  std::vector<std::filesystem::path> sources;
};

/// For a model that read_model takes without gaps. Errors name the file.
DraftFile read_draft(const std::filesystem::path& path);

/// For a model whose nodes are all ONNX's own, with no gaps. Throws on a custom one.
Draft draft_of(const ModelFile& model);

/// Where write_draft puts the weights that do not fit into the model.
std::filesystem::path data_file_for(const std::filesystem::path& model);

/// One file if it fits into `most_bytes`, and two otherwise. Returns their size together.
std::size_t write_draft(const Draft& draft, const std::filesystem::path& path,
                        std::size_t most_bytes = most_model_bytes);

/// Lends a draft to the engine without copying its weights. What read() gives refers to this object
/// until Constant::detach_from_file.
class LentDraft {
 public:
  explicit LentDraft(const Draft& draft);

  [[nodiscard]] ModelFile read() const;

 private:
  std::string structure_;
  std::map<std::string, Tensor> constants_;
};

}  // namespace keener::onnx
