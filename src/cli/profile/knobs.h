// VTune's way of saying things.
#pragma once

#include <string>
#include <vector>

#include "profile/collect.h"

namespace keener::cli {

/// Gives its long flags, which have one dash, two.
void respell_vtune_flags(std::vector<std::string>& arguments);

/// Takes "NAME=VALUE", or throws UsageError. One that asks for what Keener lacks is noted in
/// `gaps`.
void apply_knob(const std::string& knob, profile::Settings& settings, profile::Readings& gaps);

}  // namespace keener::cli
