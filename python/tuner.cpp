// The tuner for Python.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bank/tuned_model.h"
#include "base/cpu_budget.h"
#include "engine.h"
#include "tune/local_rig.h"
#include "tune/tune.h"
#include "without_gil.h"

namespace nb = nanobind;

namespace keener {
namespace {

constexpr int most_preparers = 8;

TuneReport tune_here(const std::filesystem::path& model, const Options& options, double budget,
                     const std::vector<ShapeSet>& shape_sets) {
  std::optional<nb::python_error> raised;
  WithoutGil unlocked;
  const auto carry_on = [&](const TuneProgress& /*progress*/) {
    if (raised) return false;
    if (auto error = unlocked.handle_signals()) raised.emplace(std::move(*error));
    return !raised;
  };
  const std::unique_ptr<Rig> rig =
      make_local_rig(options, std::min(most_preparers, cpu_budget().threads));
  TuneReport report = tune(model,
                           {.shape_sets = shape_sets,
                            .budget_seconds = budget,
                            .bank = options.bank,
                            .on_progress = carry_on},
                           *rig);
  if (raised) throw std::move(*raised);
  return report;
}

nb::list warnings_of(const TuneReport& report) { return to_python(report.warnings); }

void write_model(const TuneReport& report, const std::filesystem::path& model,
                 const std::filesystem::path& output) {
  const WithoutGil unlocked;
  write_tuned_model(model, output, report.records);
}

}  // namespace

void bind_tuner(nb::module_& module) {
  nb::class_<TuneReport>(module, "TuneReport")
      .def_ro("before_ms", &TuneReport::before_ms)
      .def_ro("after_ms", &TuneReport::after_ms)
      .def_ro("seconds", &TuneReport::seconds)
      .def_ro("bank_hits", &TuneReport::bank_hits)
      .def_prop_ro("warnings", warnings_of)
      .def("write_model", write_model);
  module.def("tune", tune_here);
}

}  // namespace keener
