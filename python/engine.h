// What the files of the extension share.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>
#include <vector>

#include "keener/session.h"

namespace keener {

/// Models and paths may hold bytes that are not UTF-8, which nanobind's own conversion refuses.
nanobind::str to_python(std::string_view text);
nanobind::list to_python(const std::vector<std::string>& texts);

/// The caller keeps `adapter` alive, since sessions copy their operators without the GIL.
void add_operator(Options& options, const std::string& name, nanobind::handle adapter);

void bind_converter(nanobind::module_& module);
void bind_quantizer(nanobind::module_& module);
void bind_tuner(nanobind::module_& module);

}  // namespace keener
