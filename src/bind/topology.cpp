#include "bind/topology.h"

#include <hwloc.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <new>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "bind/affinity.h"

namespace keener::bind {
namespace {

using Hwloc = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// From the PCI-SIG's lists.
constexpr unsigned huawei_id = 0x19e5;
constexpr unsigned nvidia_id = 0x10de;
constexpr unsigned vga_class = 0x0300;
constexpr unsigned controller_3d_class = 0x0302;
constexpr unsigned other_display_class = 0x0380;
constexpr unsigned accelerator_class = 0x1200;

CpuSet from_bitmap(hwloc_const_bitmap_t bitmap) {
  std::vector<int> cpus;
  for (int cpu = hwloc_bitmap_first(bitmap); cpu >= 0 && cpu < CpuSet::limit;
       cpu = hwloc_bitmap_next(bitmap, cpu)) {
    cpus.push_back(cpu);
  }
  return CpuSet(std::move(cpus));
}

Hwloc new_hwloc() {
  hwloc_topology_t made = nullptr;
  if (hwloc_topology_init(&made) != 0) throw std::bad_alloc();
  // Another process's cpuset may hold CPUs that ours does not.
  hwloc_topology_set_flags(made, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  hwloc_topology_set_type_filter(made, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  // These would start accelerators' drivers, or connect to displays, to learn nothing of use here.
  // "pci" adds only names to what the Linux component reads from sysfs, and leaks.
  for (const char* component : {"cuda", "gl", "levelzero", "nvml", "opencl", "pci", "rsmi"}) {
    hwloc_topology_set_components(made, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, component);
  }
  return {made, hwloc_topology_destroy};
}

Cores read_cores(hwloc_topology_t machine) {
  const int depth = hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);
  Cores cores;
  for (hwloc_obj_t core = nullptr; (core = hwloc_get_next_obj_by_depth(machine, depth, core));) {
    // A tree may skip a level on one side, which -1 then stands for.
    std::vector<int> domains(depth, -1);
    for (hwloc_obj_t outer = core->parent; outer != nullptr; outer = outer->parent) {
      domains[outer->depth] = static_cast<int>(outer->logical_index);
    }
    cores.push_back({from_bitmap(core->cpuset), std::move(domains)});
  }
  return cores;
}

PciDevice read_pci_device(hwloc_topology_t machine, hwloc_obj_t object) {
  const auto& pci = object->attr->pcidev;
  const unsigned kind = pci.class_id;
  PciDevice device{.address = pci_address(pci.domain, pci.bus, pci.dev, pci.func),
                   .near = from_bitmap(hwloc_get_non_io_ancestor_obj(machine, object)->cpuset)};
  // Other makers' VGA devices are mostly the consoles of servers.
  device.is_accelerator = kind == accelerator_class || kind == controller_3d_class ||
                          kind == other_display_class ||
                          (kind == vga_class && pci.vendor_id == nvidia_id);
  if (pci.vendor_id == huawei_id) device.vendor = Vendor::ascend;
  if (pci.vendor_id == nvidia_id) device.vendor = Vendor::nvidia;
  return device;
}

Topology read_topology(hwloc_topology_t machine) {
  Topology topology{.cores = read_cores(machine),
                    .allowed = from_bitmap(hwloc_topology_get_allowed_cpuset(machine)),
                    .is_this_machine = hwloc_topology_is_thissystem(machine) != 0};
  for (hwloc_obj_t node = nullptr;
       (node = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_NUMANODE, node));) {
    topology.nodes[static_cast<int>(node->os_index)] = from_bitmap(node->cpuset);
  }
  for (hwloc_obj_t device = nullptr; (device = hwloc_get_next_pcidev(machine, device));) {
    topology.pci.push_back(read_pci_device(machine, device));
  }
  if (topology.is_this_machine) topology.allowed = topology.allowed & mask_of(getpid());
  if (topology.cores_in(topology.allowed).empty()) {
    fail(ErrorKind::invalid_input, "the topology has no CPU on which this process may run");
  }
  return topology;
}

}  // namespace

std::string pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

Cores Topology::cores_in(const CpuSet& cpus) const {
  Cores inside;
  for (const Core& core : cores) {
    if (CpuSet part = core.cpus & cpus; !part.empty()) {
      inside.push_back({std::move(part), core.domains});
    }
  }
  return inside;
}

std::vector<int> Topology::nodes_of(const CpuSet& cpus) const {
  std::vector<int> numbers;
  CpuSet left = cpus;
  for (const auto& [number, node] : nodes) {
    if (node.overlaps(left)) numbers.push_back(number);
    left = left - node;
  }
  return numbers;
}

CpuSet cpus_of(const Cores& cores) {
  CpuSet cpus;
  for (const Core& core : cores) cpus |= core.cpus;
  return cpus;
}

Topology load_topology() {
  // hwloc reads the variable too, but would describe this machine if it cannot read the file.
  if (const char* xml = environment_variable("HWLOC_XMLFILE")) {
    return with_context([] { return "HWLOC_XMLFILE"; }, [xml] { return load_topology(xml); });
  }
  const Hwloc machine = new_hwloc();
  if (hwloc_topology_load(machine.get()) != 0) {
    fail(ErrorKind::file, "hwloc cannot read this machine's topology; is /sys mounted?");
  }
  return read_topology(machine.get());
}

Topology load_topology(const std::filesystem::path& xml) {
  const std::string text = read_file(xml);
  const Hwloc machine = new_hwloc();
  const auto size_with_null = static_cast<int>(text.size() + 1);
  if (hwloc_topology_set_xmlbuffer(machine.get(), text.c_str(), size_with_null) != 0 ||
      hwloc_topology_load(machine.get()) != 0) {
    fail(ErrorKind::invalid_input,
         "'{}' is not a topology that hwloc {} reads; write it with `lstopo FILE.xml` of hwloc 2",
         xml.string(), HWLOC_VERSION);
  }
  return read_topology(machine.get());
}

}  // namespace keener::bind
