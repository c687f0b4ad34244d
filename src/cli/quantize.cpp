// keener quantize: writes an int8 model, and says how close it is to the float one.
#include "quantize/quantize.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/model_flags.h"
#include "cli/progress.h"
#include "cli/table.h"

namespace keener::cli {
namespace {

std::string type_of(const quantizer::LayerReport& layer) {
  return layer.is_int8 ? "int8" : "float32";
}

std::string quantization_text(const quantizer::Report& report, const std::string& output) {
  Table table({Table::Align::right});
  table.add({"error", "type", "op", "layer"});
  for (const quantizer::LayerReport& layer : report.layers) {
    table.add({fmt::format("{:.4f}", layer.error), type_of(layer), layer.op, layer.name});
  }
  std::string text = table.text();
  text += fmt::format("{} of {} layers are int8, with {} ranges from {}\n",
                      std::ranges::count(report.layers, true, &quantizer::LayerReport::is_int8),
                      report.layers.size(), method_name(report.method),
                      counted(report.calibration_samples, "sample"));
  text += fmt::format(
      "on {}: relative error {:.3g}",
      report.held_out_samples > 0 ? counted(report.held_out_samples, "held-out sample") : "that",
      report.error);
  if (report.agreement) text += fmt::format(", top-1 agreement {:.1f}%", 100 * *report.agreement);
  return text + fmt::format("\nwrote {}: {}, from {}\n", printable(output),
                            memory_text(report.bytes_after), memory_text(report.bytes_before));
}

Json::Object quantization_json(const quantizer::Report& report, const std::string& output) {
  Json::Array layers;
  for (const quantizer::LayerReport& layer : report.layers) {
    layers.emplace_back(Json::Object{
        {"name", layer.name}, {"op", layer.op}, {"type", type_of(layer)}, {"error", layer.error}});
  }
  return {{"output", output},
          {"method", std::string(method_name(report.method))},
          {"calibration_samples", report.calibration_samples},
          {"held_out_samples", report.held_out_samples},
          {"error", report.error},
          {"agreement", report.agreement ? Json(*report.agreement) : Json()},
          {"layers", layers},
          {"warnings", report.warnings}};
}

class Quantize : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"quantize", "Make an int8 model, from a folder of sample inputs",
            "quantize resnet18.onnx --calibration photos --preprocess imagenet -o int8.onnx"};
  }

  void declare(Flags& flags) override {
    flags.text({"--calibration", "DIR", "Sample inputs: .npy, .pb, .dat, JPEG or PNG (required)"},
               folder_);
    flags.text({"-o,--output", "FILE", "The ONNX file to write (required)"}, output_);
    declare_preprocess(flags, preprocess_);
    std::vector<std::string> methods;
    for (const auto method : quantizer::all_methods) methods.emplace_back(method_name(method));
    flags.choice("--method", methods, "How to find ranges (default: the best of them)", method_);
    flags.positive_number(
        {"--max-error", "E", "Leave layers in float until the outputs' relative error is under E"},
        max_error_);
    model_.declare(flags);
  }

  [[nodiscard]] Report execute() const override {
    if (folder_.empty()) throw UsageError("--calibration is required: a folder of sample inputs");
    if (output_.empty()) throw UsageError("--output is required: the ONNX file to write");
    if (model_.options.precision != "f32") {
      throw UsageError("--precision must be f32, against which the int8 model is measured");
    }
    const quantizer::Report report = run_with_progress();
    for (const std::string& warning : report.warnings) notify("warning: " + warning);
    return {quantization_text(report, output_), quantization_json(report, output_)};
  }

 private:
  [[nodiscard]] quantizer::Report run_with_progress() const {
    quantizer::Request request{.model = model_.path,
                               .calibration = quantizer::SampleFolder{folder_, preprocess_},
                               .output = output_,
                               .options = model_.options};
    if (!method_.empty()) request.method = quantizer::method_named(method_);
    if (max_error_ > 0) request.max_error = max_error_;
    ProgressBar bar(/*wanted=*/true);
    request.on_progress = [&bar](const quantizer::Progress& progress) {
      bar.show(progress.phase, static_cast<double>(progress.done) / progress.total);
    };
    return quantize(request);
  }

  ModelFlags model_;
  std::string folder_;
  std::string output_;
  Preprocess preprocess_ = Preprocess::none;
  std::string method_;
  double max_error_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_quantize() { return std::make_unique<Quantize>(); }

}  // namespace keener::cli
