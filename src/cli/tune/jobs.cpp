#include "cli/tune/jobs.h"

#include <algorithm>
#include <span>
#include <system_error>

#include "base/error.h"
#include "base/file.h"
#include "formats/model_names.h"

namespace keener::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* onnx_suffix = ".onnx";
constexpr const char* tuned_suffix = ".tuned.onnx";

fs::path tuned_name(fs::path model) { return model.replace_extension(tuned_suffix); }

/// In order of name, without the tuned copies that an earlier run has put beside them.
std::vector<fs::path> models_in(const fs::path& folder) {
  std::vector<fs::path> models;
  std::error_code problem;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, problem)) {
    const fs::path& path = entry.path();
    const bool is_hidden = path.filename().string().starts_with('.');
    if (path.extension() == onnx_suffix && !is_hidden) models.push_back(path);
  }
  if (problem) fail(ErrorKind::file, "cannot list '{}': {}", folder.string(), problem.message());
  if (models.empty()) fail(ErrorKind::file, "there is no .onnx file in '{}'", folder.string());

  std::vector<fs::path> copies;
  for (const fs::path& model : models) copies.push_back(tuned_name(model));
  std::ranges::sort(copies);
  std::erase_if(models,
                [&](const fs::path& path) { return std::ranges::binary_search(copies, path); });
  std::ranges::sort(models);
  return models;
}

bool is_one_of(const fs::path& path, std::span<const fs::path> models) {
  std::error_code missing;
  return std::ranges::any_of(
      models, [&](const fs::path& model) { return fs::equivalent(path, model, missing); });
}

/// AOE adds the suffix itself, and so can never overwrite an input.
fs::path aoe_output(const TuneRequest& request, const fs::path& model,
                    std::span<const fs::path> models) {
  fs::path output = request.output;
  if (request.is_folder || !output.has_filename() || output.filename() == "." ||
      output.filename() == "..") {
    output /= model.filename();
  }
  if (output.extension() == ".om") output.replace_extension();
  if (output.extension() != onnx_suffix) output += onnx_suffix;
  make_folder(output.parent_path());
  if (is_one_of(output, models)) output = tuned_name(output);
  if (is_one_of(output, models)) {
    fail(ErrorKind::file, "cannot write '{}': it is the input; give another --output",
         output.string());
  }
  return output;
}

}  // namespace

std::vector<TuneJob> prepare_jobs(const TuneRequest& request) {
  const std::vector<fs::path> models =
      request.is_folder ? models_in(request.input) : std::vector{request.input};
  std::vector<TuneJob> jobs;
  for (const fs::path& model : models) {
    TuneJob& job = jobs.emplace_back(TuneJob{.model = model});
    if (request.output.empty()) continue;
    job.output = request.like_aoe ? aoe_output(request, model, models) : request.output;
    require_onnx_name(job.output);
    check_writable(job.output);
  }
  if (request.like_aoe) {
    make_folder(request.result_folder);
    with_context([] { return "AOE's result file, which ASCEND_WORK_PATH moves"; },
                 [&] { check_writable(request.result_folder / "aoe_result_opat.json"); });
  }
  return jobs;
}

}  // namespace keener::cli
