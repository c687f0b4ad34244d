// From a caller's options to a device.
#pragma once

#include <memory>

#include "keener/session.h"
#include "runtime/device.h"

namespace keener {

/// The threads that the options ask for, within the process's budget.
int team_size(const Options& options);

std::unique_ptr<Device> open_device(const Options& options);

/// Whether its times come from a model of the hardware.
bool is_modelled(const Target& target);
/// The name of a device that every machine has, and that adapts a graph as the target's does.
std::string stand_in_for(const Target& target);

bool names_vta(const Options& options);

/// What to tell a caller who gets another precision than the one asked for; else empty.
std::string precision_notice(const Options& options);

}  // namespace keener
