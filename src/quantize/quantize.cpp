#include "quantize/quantize.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/file.h"
#include "formats/model_draft.h"
#include "formats/model_names.h"
#include "quantize/assemble.h"
#include "quantize/layer_errors.h"
#include "quantize/opset.h"
#include "quantize/output_error.h"
#include "quantize/probe.h"

namespace keener::quantizer {
namespace {

namespace fs = std::filesystem;

/// How many calibration samples judge each method, and each layer's sensitivity. Both only rank.
constexpr std::size_t samples_per_method = 32;
constexpr std::size_t samples_per_layer = 8;

/// A family's values over all calibration samples.
struct Observation {
  Family family;
  Histogram histogram;
};

/// The steps from a network and its samples to the model that is written.
class Quantizer {
 public:
  Quantizer(const Network& network, const Runner& runner, const SampleSplit& samples)
      : network_(network),
        runner_(runner),
        calibration_samples_(samples.calibration),
        test_samples_(samples.held_out.empty() ? samples.calibration : samples.held_out),
        choice_(network.layers.size(), true) {}

  /// Returns the method that it has used.
  Method choose_grids(std::optional<Method> asked) {
    const std::vector<Observation> observations = observe();
    const Method method = asked ? *asked : best_method(observations);
    set_grids(observations, method);
    return method;
  }

  void correct_biases() {
    for (const LayerError& error :
         measure_layers(network_, calibration_, runner_, calibration_samples_)) {
      calibration_.corrections.push_back(error.correction());
    }
  }

  /// Leaves as few layers in float as bisection finds, the most sensitive first.
  void limit_error(double limit) {
    const Samples few = few_in_memory(calibration_samples_, samples_per_method);
    const auto suffices = [&](const Choice& choice) {
      return compare("limiting error", choice, few).error < limit &&
             compare("limiting error", choice, test_samples_).error < limit;
    };
    if (suffices(choice_)) return;
    const std::vector<std::size_t> order = by_falling_sensitivity();
    const auto with_floats = [&](std::size_t count) {
      Choice choice(order.size(), true);
      for (const std::size_t layer : std::span(order).first(count)) choice[layer] = false;
      return choice;
    };
    std::size_t too_few = 0;
    std::size_t enough = order.size();
    while (enough - too_few > 1) {
      const std::size_t count = std::midpoint(too_few, enough);
      (suffices(with_floats(count)) ? enough : too_few) = count;
    }
    choice_ = with_floats(enough);
  }

  [[nodiscard]] OutputError output_error() const {
    return compare("comparing outputs", choice_, test_samples_);
  }

  [[nodiscard]] std::vector<LayerReport> layer_reports() const {
    const std::vector<LayerError> errors =
        measure_layers(network_, calibration_, runner_, test_samples_);
    std::vector<LayerReport> reports;
    for (std::size_t index = 0; index < errors.size(); ++index) {
      const Layer& layer = network_.layers[index];
      reports.push_back(
          {layer.name, network_.node_of(layer).op, choice_[index], errors[index].relative()});
    }
    return reports;
  }

  [[nodiscard]] onnx::Draft model() const { return assemble(network_, calibration_, choice_); }

 private:
  [[nodiscard]] std::vector<Observation> observe() const {
    std::vector<Observation> observations;
    std::vector<std::string> names;
    for (Family& family : families_of(network_)) {
      names.insert(names.end(), family.observed.begin(), family.observed.end());
      observations.push_back({std::move(family), Histogram()});
    }
    const LoadedModel model = runner_.load(with_outputs(assemble_float(network_), names));
    runner_.for_each("observing ranges", calibration_samples_, [&](const Feeds& feeds) {
      const std::vector<Tensor> results = model.run(feeds);
      auto result = results.begin();
      for (auto& [family, histogram] : observations) {
        for (const std::string& name : family.observed) {
          histogram.add(result++->values<float>());
          if (histogram.is_finite()) continue;
          fail(ErrorKind::invalid_input, "it makes the tensor '{}' infinite or NaN", name);
        }
      }
    });
    return observations;
  }

  void set_grids(const std::vector<Observation>& observations, Method method) {
    for (const auto& [family, histogram] : observations) {
      const Grid grid = histogram.grid(method);
      for (const std::string& name : family.members) calibration_.grids[name] = grid;
    }
  }

  Method best_method(const std::vector<Observation>& observations) {
    const Samples few = few_in_memory(calibration_samples_, samples_per_method);
    std::vector<double> errors;
    for (const Method method : all_methods) {
      set_grids(observations, method);
      errors.push_back(compare(fmt::format("trying {}", method_name(method)), choice_, few).error);
    }
    return all_methods[std::ranges::min_element(errors) - errors.begin()];
  }

  /// A layer's sensitivity is the outputs' error when it alone is in int8.
  [[nodiscard]] std::vector<std::size_t> by_falling_sensitivity() const {
    const Samples few = few_in_memory(calibration_samples_, samples_per_layer);
    std::vector<std::size_t> order;
    std::vector<double> errors;
    for (std::size_t layer = 0; layer < choice_.size(); ++layer) {
      Choice alone(choice_.size(), false);
      alone[layer] = true;
      const std::string phase = fmt::format("layer {} of {}", layer + 1, choice_.size());
      errors.push_back(compare(phase, alone, few).error);
      order.push_back(layer);
    }
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t layer) { return errors[layer]; });
    return order;
  }

  [[nodiscard]] OutputError compare(std::string_view phase, const Choice& choice,
                                    const Samples& samples) const {
    const LoadedModel model = runner_.load(assemble(network_, calibration_, choice));
    OutputComparison comparison;
    runner_.for_each(phase, samples, [&](const Feeds& feeds) {
      comparison.add(runner_.original().run(feeds), model.run(feeds));
    });
    return comparison.result();
  }

  const Network& network_;
  const Runner& runner_;
  const Samples& calibration_samples_;
  const Samples& test_samples_;
  Calibration calibration_;
  Choice choice_;
};

/// Quantising loses precision for good, so it never replaces its source.
void refuse_overwriting(const std::vector<fs::path>& sources, const fs::path& output) {
  for (const fs::path& source : sources) {
    for (const fs::path& target : {output, onnx::data_file_for(output)}) {
      std::error_code ignored;
      if (!fs::equivalent(source, target, ignored)) continue;
      fail(ErrorKind::invalid_input,
           "cannot write '{}': it would replace '{}' of the float model; name another output",
           output.string(), source.string());
    }
  }
}

Network read_network(const Request& request, Report& report) {
  onnx::DraftFile file = read_as_draft(request.model);
  refuse_overwriting(file.sources, request.output);
  for (const fs::path& source : file.sources) report.bytes_before += fs::file_size(source);
  return with_context([&] { return fmt::format("cannot quantise '{}'", request.model.string()); },
                      [&] {
                        raise_opset(file.draft);
                        return find_layers(std::move(file.draft));
                      });
}

SampleSplit read_samples(const Request& request, const Runner& runner, Report& report) {
  const auto* const folder = std::get_if<SampleFolder>(&request.calibration);
  const auto [given, skipped] =
      folder != nullptr ? list_samples(*folder, runner.original().inputs(), request.options.shapes)
                        : FolderContents{std::get<Samples>(request.calibration)};
  if (!skipped.empty()) {
    report.warnings.push_back(fmt::format(
        "skipped '{}'{}: samples are .npy, .pb, .dat, JPEG or PNG files", skipped.front().string(),
        skipped.size() > 1 ? fmt::format(" and {} more", skipped.size() - 1) : ""));
  }
  SampleSplit samples = hold_out(single_samples(given, runner));
  report.calibration_samples = samples.calibration.size();
  report.held_out_samples = samples.held_out.size();
  if (samples.held_out.empty()) {
    report.warnings.emplace_back(
        "there is one sample, so none is held out, and other inputs will have larger errors");
  }
  return samples;
}

void check_limit(double limit, Report& report) {
  if (report.error >= limit) {
    fail(ErrorKind::invalid_input,
         "the error cannot be kept under {:g}: even with every layer in float, it is {:.2g}", limit,
         report.error);
  }
  if (std::ranges::none_of(report.layers, &LayerReport::is_int8)) {
    report.warnings.push_back(
        fmt::format("every layer is left in float, to keep the error under {:g}", limit));
  }
}

}  // namespace

Report quantize(const Request& request) {
  const Runner runner(request.model, request.options, request.on_progress);
  require_onnx_name(request.output);
  check_writable(request.output);
  Report report;
  const Network network = read_network(request, report);
  const SampleSplit samples = read_samples(request, runner, report);

  Quantizer quantizer(network, runner, samples);
  report.method = quantizer.choose_grids(request.method);
  quantizer.correct_biases();
  if (request.max_error) quantizer.limit_error(*request.max_error);

  const auto [error, agreement] = quantizer.output_error();
  report.error = error;
  report.agreement = agreement;
  report.layers = quantizer.layer_reports();
  if (request.max_error) check_limit(*request.max_error, report);
  report.bytes_after = onnx::write_draft(quantizer.model(), request.output);
  return report;
}

}  // namespace keener::quantizer
