// The converter for Python.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "convert/convert.h"
#include "engine.h"
#include "without_gil.h"

namespace nb = nanobind;

namespace keener {
namespace {

converter::Report convert_unlocked(const converter::Request& request) {
  const WithoutGil unlocked;
  return converter::convert(request);
}

nb::tuple convert_here(const std::filesystem::path& model, const std::filesystem::path& output,
                       const std::map<std::string, Shape>& shapes) {
  const converter::Report report = convert_unlocked({model, output, {.shapes = shapes}});
  nb::list differences;
  for (const auto& [name, difference, value] : report.differences) {
    differences.append(nb::make_tuple(to_python(name), difference, value));
  }
  return nb::make_tuple(differences, to_python(report.warnings));
}

}  // namespace

void bind_converter(nb::module_& module) { module.def("convert", convert_here); }

}  // namespace keener
