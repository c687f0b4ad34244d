#include "convert/convert.h"

#include <algorithm>
#include <cmath>

#include "api/inputs.h"
#include "api/loaded_model.h"
#include "base/file.h"
#include "convert/model_folder.h"
#include "convert/to_nnef.h"
#include "formats/data/feeds.h"
#include "formats/data/random_input.h"
#include "formats/model_draft.h"
#include "formats/model_names.h"
#include "formats/nnef/archive.h"
#include "formats/nnef/reader.h"
#include "ops/elements.h"

namespace keener::converter {
namespace {

ModelForm form_to_write(const Request& request) {
  const std::string output = request.output;
  const std::optional<ModelForm> form = form_named_by(request.output);
  if (!form) {
    fail(ErrorKind::invalid_input,
         "cannot write '{}': its name must end in .onnx, .nnef, .nnef.tgz or .nnef.tar", output);
  }
  if (std::error_code missing; std::filesystem::equivalent(request.model, output, missing)) {
    fail(ErrorKind::invalid_input, "cannot write '{}': it is the model itself", output);
  }
  if (*form == ModelForm::nnef_folder) {
    check_replaceable(request.output);
  } else {
    check_writable(request.output);
  }
  return *form;
}

void require_fixed_shapes(const std::vector<TensorSpec>& inputs) {
  std::string flags;
  for (const TensorSpec& input : inputs) {
    if (input.is_sequence || input.is_optional) continue;
    std::string pattern = input.shape ? "" : "NxN...";
    for (const Dimension& axis : input.shape.value_or(std::vector<Dimension>())) {
      pattern += (pattern.empty() ? "" : "x") + (axis.size ? std::to_string(*axis.size) : "N");
    }
    if (pattern.find('N') != std::string::npos)
      flags += fmt::format(" --shape {}={}", input.name, pattern);
  }
  if (flags.empty()) return;
  fail(ErrorKind::invalid_input, "NNEF has no open dimensions; give{}, with a size for each N",
       flags);
}

Difference difference_between(const std::string& name, const Tensor& original, const Tensor& copy) {
  if (original.shape() != copy.shape()) {
    fail(ErrorKind::unsupported, "output '{}' would be {}, and not {}", name,
         shape_text(copy.shape()), shape_text(original.shape()));
  }
  Difference result{name};
  const std::vector<double> expected = widen<double>(original);
  const std::vector<double> found = widen<double>(copy);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::isfinite(expected[i]))
      result.largest_value = std::max(result.largest_value, std::abs(expected[i]));
    if (expected[i] == found[i] || (std::isnan(expected[i]) && std::isnan(found[i]))) continue;
    const double distance = std::abs(expected[i] - found[i]);
    result.largest_difference =
        std::max(result.largest_difference, std::isnan(distance) ? INFINITY : distance);
  }
  return result;
}

void compare(const Request& request, const LoadedModel& original, ModelFile written,
             Report& report) {
  const LoadedModel copy(std::move(written), request.options, &Device::best_guess);
  Feeds sample = read_feeds(request.sample_files, original.inputs(), {}, request.preprocess);
  add_random_inputs(sample, original.inputs(), {});
  std::vector<Tensor> expected;
  try {
    expected = original.run(sample);
  } catch (const Error& error) {
    if (!request.sample_files.empty()) throw;
    report.warnings.push_back(fmt::format(
        "the models were not compared, since random inputs do not suit the original ({}); give a "
        "sample with --input",
        error.what()));
    return;
  }
  // NNEF's inputs may be wider than the sample's, and the ONNX made of it is strict.
  const std::vector<Tensor> found = copy.run(with_integers_widened(copy.inputs(), sample));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    report.differences.push_back(
        difference_between(original.outputs()[i].name, expected[i], found[i]));
  }
}

Report write_onnx(const Request& request, const LoadedModel& original) {
  if (!nnef::is_model(request.model)) {
    fail(ErrorKind::invalid_input, "it is ONNX already; name the output .nnef or .nnef.tgz");
  }
  const onnx::Draft draft = read_as_draft(request.model).draft;
  Report report;
  compare(request, original, onnx::LentDraft(draft).read(), report);
  onnx::write_draft(draft, request.output);
  return report;
}

Report write_nnef(const Request& request, const LoadedModel& original, ModelForm form) {
  require_fixed_shapes(original.inputs());
  ModelFile source = read_model(request.model);
  fix_input_shapes(source.graph, request.options.shapes);
  const auto [files, caveats] = to_nnef(std::move(source.graph), source.metadata.graph_name);
  Report report{.warnings = caveats};
  compare(request, original, nnef::read(*nnef::container_of(files, request.output)).model, report);
  if (form == ModelForm::nnef_folder) {
    write_folder(files, request.output);
  } else {
    const bool is_plain = form == ModelForm::nnef_tar;
    write_file(request.output,
               {{nnef::pack(files, is_plain ? nnef::Compression::none : nnef::Compression::gzip)}});
  }
  return report;
}

}  // namespace

Report convert(const Request& request) {
  const LoadedModel original =
      LoadedModel::open(request.model, request.options, &Device::best_guess);
  const ModelForm form = form_to_write(request);
  return with_context([&] { return fmt::format("cannot convert '{}'", request.model.string()); },
                      [&] {
                        return form == ModelForm::onnx ? write_onnx(request, original)
                                                       : write_nnef(request, original, form);
                      });
}

}  // namespace keener::converter
