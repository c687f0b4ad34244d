#include "cli/model_flags.h"

#include <algorithm>

#include "api/devices.h"
#include "api/inspect.h"
#include "base/words.h"
#include "cli/progress.h"
#include "formats/data/feeds.h"

namespace keener::cli {

std::size_t parse_bytes(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string unit = lower_case(trimmed(text.substr(digits)));
  const int64_t count = whole_number(text.substr(0, digits)).value_or(0);
  int shift = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool is_this = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (is_this && count > 0 && count <= INT64_MAX >> shift) return count << shift;
    shift += 10;
  }
  throw UsageError("expected a whole number of bytes above 0, or of K, M, G or T, as in 512M");
}

NamedShape parse_shape(const std::string& argument) {
  const std::size_t equals = argument.rfind('=');
  const std::optional<Shape> shape =
      equals == std::string::npos ? std::nullopt
                                  : whole_numbers(argument.substr(equals + 1), "x,", /*least=*/0);
  if (!shape || shape->empty()) {
    throw UsageError("expected a name and sizes, as in input=1x3x224x224");
  }
  return {argument.substr(0, equals), *shape};
}

void declare_bank(Flags& flags, std::filesystem::path& folder) {
  flags.single({"--bank", "DIR", "The bank's folder (default: TUNE_BANK_PATH, or ~/.cache/keener)"},
               [&folder](const std::string& value) { folder = value; });
}

void declare_precision(Flags& flags, std::string& precision) {
  flags.choice("--precision", {"f32", "bf16", "f16"}, "The arithmetic (default: f32)", precision);
}

void declare_preprocess(Flags& flags, Preprocess& preprocess) {
  flags.single({"--preprocess", "imagenet", "Resize, crop and normalise images as for ImageNet"},
               [&preprocess](const std::string& value) {
                 if (value != "imagenet") throw UsageError("expected imagenet");
                 preprocess = Preprocess::imagenet;
               });
}

void ModelFlags::declare(Flags& flags, const std::string& what_path_is) {
  flags.positional("MODEL", what_path_is, path);
  declare_options(flags);
}

void ModelFlags::declare_options(Flags& flags) {
  flags.text({"--device", device_forms, "Where to run; `keener devices` lists them (default: cpu)"},
             options.device);
  flags.integer({"--threads", "N", "Use at most N threads (default: all that are allowed)"}, 0,
                options.threads);
  declare_precision(flags, options.precision);
  flags.repeated({"--shape", "NAME=AxB", "An input's shape, where the model leaves it open"},
                 [this](const std::string& argument) {
                   const auto [name, shape] = parse_shape(argument);
                   if (!options.shapes.emplace(name, shape).second) {
                     throw UsageError("that input has a shape already");
                   }
                 });
  flags.single({"--memory-limit", "SIZE", "The most that one run's tensors may take, such as 512M"},
               [this](const std::string& value) { options.memory_limit = parse_bytes(value); });
  declare_bank(flags, options.bank);
}

void ModelFlags::mention_idle_card() const {
  if (!names_vta(options)) return;
  const ModelReport report = inspect_model(path, options);
  if (!report.plan_note.empty() || std::ranges::count(report.steps, "vta", &StepReport::device) > 0)
    return;
  notify(
      "the VTA takes only static int8 layers, so all of this model ran on the CPU; "
      "see `keener quantize`");
}

void mention_precision(const Options& options) {
  const std::string notice = precision_notice(options);
  if (!notice.empty()) notify(notice);
}

void InputFlags::declare(Flags& flags) {
  flags.list({"-i,--input", "[NAME=]FILE", "An input: .npy, ONNX .pb, NNEF .dat, JPEG or PNG"},
             files);
  declare_preprocess(flags, preprocess);
}

Feeds InputFlags::read(const Session& session, const Options& options) const {
  return read_feeds(files, session.inputs(), options.shapes, preprocess);
}

}  // namespace keener::cli
