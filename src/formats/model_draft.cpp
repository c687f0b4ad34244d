#include "formats/model_draft.h"

#include "formats/nnef/reader.h"

namespace keener {

onnx::DraftFile read_as_draft(const std::filesystem::path& path) {
  if (!nnef::is_model(path)) return onnx::read_draft(path);
  nnef::Reading reading = nnef::read(*nnef::open_container(path));
  std::error_code unreadable;
  const bool is_archive = !std::filesystem::exists(reading.files.front(), unreadable);
  return {onnx::draft_of(reading.model), is_archive ? std::vector{path} : reading.files};
}

}  // namespace keener
