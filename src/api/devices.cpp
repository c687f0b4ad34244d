#include "api/devices.h"

#include <algorithm>

#include "base/error.h"
#include "base/words.h"
#include "devices/cpu/cpu_device.h"
#include "devices/opencl/opencl_device.h"
#include "devices/vta/vta_device.h"

namespace keener {
namespace {

struct DeviceName {
  enum class Kind { cpu, opencl, vta };

  Kind kind = Kind::cpu;
  /// OpenCL's.
  std::size_t index = 0;
  /// The VTA's, unless it is in this process.
  std::string url;
};

using Kind = DeviceName::Kind;

DeviceName device_named_by(const Options& options) {
  const std::string_view name = options.device;
  if (options.opencl_queue != nullptr || name == "opencl") return {Kind::opencl};
  if (name == "cpu" || name == "vta") return {name == "cpu" ? Kind::cpu : Kind::vta};
  const std::string_view detail = name.substr(name.find(':') + 1);
  if (name.starts_with("vta:") && !detail.empty()) return {Kind::vta, 0, std::string(detail)};
  const int64_t index = name.starts_with("opencl:") ? whole_number(detail).value_or(-1) : -1;
  if (index < 0) {
    fail(ErrorKind::unsupported,
         "there is no device '{}'; use cpu, opencl or opencl:N; or for int8, vta or vta:URL", name);
  }
  return {Kind::opencl, static_cast<std::size_t>(index)};
}

}  // namespace

int team_size(const Options& options) {
  if (options.threads < 0) {
    fail(ErrorKind::invalid_input, "threads is {}, but must be positive, or 0 for all",
         options.threads);
  }
  const int budget = ThreadPool::of_process().budget();
  return options.threads == 0 ? budget : std::min(options.threads, budget);
}

std::unique_ptr<Device> open_device(const Options& options) {
  const auto [kind, index, url] = device_named_by(options);
  const bool is_opencl = kind == Kind::opencl;
  const std::string& precision = options.precision;
  if (precision != "f32" && precision != "bf16" && (precision != "f16" || !is_opencl)) {
    fail(ErrorKind::unsupported, "{} has no precision '{}'; use f32 or {}",
         is_opencl           ? "OpenCL"
         : kind == Kind::vta ? "the VTA"
                             : "the cpu",
         precision, is_opencl ? "f16" : "bf16");
  }
  cpu::Machine machine = cpu::Machine::detect(team_size(options));
  machine.uses_bfloats = !is_opencl && precision == "bf16" && machine.has_bfloats();
  std::unique_ptr<Device> processor = cpu::make_device(machine);
  if (kind == Kind::cpu) return processor;
  if (kind == Kind::vta) {
    return vta::make_device(vta::open_workspace(url, *machine.kernels), std::move(processor));
  }
  return opencl::make_device({index, options.opencl_queue, precision == "f16"},
                             std::move(processor));
}

bool is_modelled(const Target& target) { return vta::is_fingerprint(target.fingerprint); }

std::string stand_in_for(const Target& target) { return is_modelled(target) ? "vta" : "cpu"; }

bool names_vta(const Options& options) { return device_named_by(options).kind == Kind::vta; }

std::string precision_notice(const Options& options) {
  if (options.precision != "bf16") return "";
  if (device_named_by(options).kind == Kind::opencl) {
    return "OpenCL has no bf16 arithmetic, so this runs in f32";
  }
  const cpu::Machine machine = cpu::Machine::detect(1);
  if (machine.has_bfloats()) return "";
  return fmt::format("the instruction set {} has no bf16 arithmetic, so this runs in f32",
                     machine.kernels->name);
}

}  // namespace keener
