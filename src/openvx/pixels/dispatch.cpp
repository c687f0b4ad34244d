#include "openvx/pixels/dispatch.h"

#include "devices/cpu/machine.h"

namespace keener::vx {

Isa chosen_isa() {
  static const Isa chosen = [] {
    const std::string_view name = cpu::Machine::detect(1).kernels->name;
    if (name.starts_with("avx512")) return Isa::avx512;
    if (name.starts_with("avx")) return Isa::avx2;
    return name.starts_with("neon") ? Isa::neon : Isa::portable;
  }();
  return chosen;
}

}  // namespace keener::vx
