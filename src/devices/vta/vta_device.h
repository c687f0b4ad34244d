#pragma once

#include <memory>
#include <string>

#include "runtime/device.h"

namespace keener::kernels {
struct Kernels;
}

namespace keener::vta {

class Workspace;

/// The card at `url`, or with none the process's own. All its users share one.
std::shared_ptr<Workspace> open_workspace(const std::string& url, const kernels::Kernels& kernels);

/// `host` runs what it leaves.
std::unique_ptr<Device> make_device(std::shared_ptr<Workspace> workspace,
                                    std::unique_ptr<Device> host);

/// That of the process's own card.
std::string own_fingerprint();
/// Whether it is any card's.
bool is_fingerprint(std::string_view fingerprint);

}  // namespace keener::vta
