#include "formats/model_names.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/words.h"

namespace keener {
namespace {

struct Suffix {
  std::string_view text;
  ModelForm form;
};

/// The first that fits counts, so each comes before those that it ends with.
constexpr auto suffixes = std::to_array<Suffix>({
    {".onnx", ModelForm::onnx},
    {".nnef", ModelForm::nnef_folder},
    {".nnef.tar", ModelForm::nnef_tar},
    {".nnef.tgz", ModelForm::nnef_gzipped_tar},
    {".nnef.tar.gz", ModelForm::nnef_gzipped_tar},
    {".tar", ModelForm::nnef_tar},
    {".tgz", ModelForm::nnef_gzipped_tar},
    {".tar.gz", ModelForm::nnef_gzipped_tar},
});

std::string last_name_of(const std::filesystem::path& path) {
  std::error_code unreachable;
  return (std::filesystem::absolute(path, unreachable) / "")
      .lexically_normal()
      .parent_path()
      .filename();
}

const Suffix* suffix_of(std::string_view name) {
  const std::string lower = lower_case(name);
  const auto* found =
      std::ranges::find_if(suffixes, [&](const Suffix& one) { return lower.ends_with(one.text); });
  return found != suffixes.end() ? found : nullptr;
}

}  // namespace

std::optional<ModelForm> form_named_by(const std::filesystem::path& path) {
  const Suffix* suffix = suffix_of(last_name_of(path));
  return suffix != nullptr ? std::optional(suffix->form) : std::nullopt;
}

std::string model_name(const std::filesystem::path& path) {
  const std::string name = last_name_of(path);
  const Suffix* suffix = suffix_of(name);
  return name.substr(0, name.size() - (suffix != nullptr ? suffix->text.size() : 0));
}

void require_onnx_name(const std::filesystem::path& output) {
  if (!has_nnef_name(output)) return;
  fail(ErrorKind::invalid_input,
       "cannot write '{}': the result is ONNX, so name it .onnx; `keener convert` makes NNEF",
       output.string());
}

}  // namespace keener
