// The quantiser for Python.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>

#include "arrays.h"
#include "engine.h"
#include "quantize/quantize.h"
#include "without_gil.h"

namespace nb = nanobind;

namespace keener {
namespace {

/// Each item of `given` lists (name, DataType, array). The samples last as long as `loans`.
quantizer::Samples lend_samples(nb::handle given, std::deque<Loan>& loans) {
  quantizer::Samples samples;
  for (const nb::handle inputs : given) {
    Feeds feeds;
    for (const nb::handle input : inputs) {
      feeds[nb::cast<std::string>(input[0])] =
          loans.emplace_back(input[2]).tensor(nb::cast<DataType>(input[1]));
    }
    samples.push_back({fmt::format("sample {}", samples.size()), [feeds] { return feeds; }});
  }
  return samples;
}

quantizer::Report quantize_unlocked(quantizer::Request request) {
  WithoutGil unlocked;
  request.on_progress = [&](const quantizer::Progress& /*progress*/) {
    if (auto raised = unlocked.handle_signals()) throw std::move(*raised);
  };
  return quantize(request);
}

nb::dict fields_of(const quantizer::Report& report) {
  nb::list layers;
  for (const auto& [name, op, is_int8, error] : report.layers) {
    layers.append(nb::make_tuple(to_python(name), op, is_int8, error));
  }
  nb::dict fields;
  fields["method"] = to_python(method_name(report.method));
  fields["calibration_samples"] = report.calibration_samples;
  fields["held_out_samples"] = report.held_out_samples;
  fields["error"] = report.error;
  fields["agreement"] = report.agreement;
  fields["layers"] = layers;
  fields["warnings"] = to_python(report.warnings);
  return fields;
}

/// `calibration` is a folder's path, or a list of samples.
nb::dict quantize_here(const std::filesystem::path& model, nb::handle calibration,
                       const std::filesystem::path& output, const Options& options,
                       const std::map<std::string, Shape>& shapes, bool as_imagenet,
                       const std::optional<std::string>& method, std::optional<double> max_error) {
  quantizer::Request request{
      .model = model, .output = output, .options = options, .max_error = max_error};
  request.options.shapes = shapes;
  if (method) request.method = quantizer::method_named(*method);
  std::deque<Loan> loans;
  if (nb::isinstance<nb::list>(calibration)) {
    request.calibration = lend_samples(calibration, loans);
  } else {
    request.calibration =
        quantizer::SampleFolder{nb::cast<std::filesystem::path>(calibration),
                                as_imagenet ? Preprocess::imagenet : Preprocess::none};
  }
  return fields_of(quantize_unlocked(std::move(request)));
}

}  // namespace

void bind_quantizer(nb::module_& module) {
  module.def("quantize", quantize_here, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg().none(), nb::arg().none());
}

}  // namespace keener
