#include "profile/sources/source.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/words.h"
#include "bind/topology.h"

namespace keener::profile {
namespace {

bool is_address(std::string_view name) { return name.find('.') != std::string_view::npos; }

/// VTune's four numbers are decimal, and have no leading zeros.
std::string as_linux_writes(const std::string& address) {
  const auto numbers = whole_numbers(address, ":.", 0);
  if (address.find(':') >= 4 || !numbers || numbers->size() != 4) return lower_case(address);
  return bind::pci_address((*numbers)[0], (*numbers)[1], (*numbers)[2], (*numbers)[3]);
}

std::string_view source_of(std::string_view id) { return id.substr(0, id.find(':')); }

}  // namespace

bool Targets::may_include(std::string_view source) const {
  return names_.empty() || std::ranges::any_of(names_, [&](const std::string& name) {
           return is_address(name) || source_of(name) == source;
         });
}

bool Targets::includes(const std::string& id, const std::string& address) {
  offered_.insert(id);
  bool is_wanted = names_.empty();
  for (const std::string& name : names_) {
    if (name != id && name != source_of(id) && as_linux_writes(name) != address) continue;
    matched_.insert(name);
    is_wanted = true;
  }
  return is_wanted;
}

void Targets::add_unmatched(Readings& readings) const {
  for (const std::string& name : names_) {
    if (matched_.contains(name) || name == "none") continue;
    readings.lack("the target " + name,
                  offered_.empty() ? "no such device was found"
                                   : fmt::format("the devices are {}", fmt::join(offered_, ", ")));
  }
}

VendorLibrary::VendorLibrary(const char* file)
    : file_(file), handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail(ErrorKind::device, "{}", dlerror());
}

void* VendorLibrary::find_symbol(const char* name) const {
  void* const symbol = dlsym(handle_, name);
  if (symbol == nullptr) fail(ErrorKind::device, "{} is too old to have {}", file_, name);
  return symbol;
}

bool or_note_lack(Readings& readings, const std::string& what, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    readings.lack(what, error.what());
    return false;
  }
}

}  // namespace keener::profile
