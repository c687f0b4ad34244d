// A machine's cores, memory nodes and PCI devices, as a plain value. Only topology.cpp sees hwloc.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "bind/cpu_set.h"

namespace keener::bind {

struct Core {
  /// Its hardware threads.
  CpuSet cpus;
  /// What it lies in, from the outside in: package, node, caches and clusters. Two cores share a
  /// level if they have the same number there. All cores have as many levels.
  std::vector<int> domains;
};

using Cores = std::vector<Core>;

enum class Vendor { ascend, nvidia, other };

/// As sysfs spells it: "0000:c1:00.0".
std::string pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function);

struct PciDevice {
  /// As pci_address spells it.
  std::string address;
  Vendor vendor = Vendor::other;
  bool is_accelerator = false;
  CpuSet near;
};

struct Topology {
  /// Neighbours in the machine are neighbours here.
  Cores cores;
  /// Each memory node's CPUs, by the kernel's number for the node.
  std::map<int, CpuSet> nodes;
  std::vector<PciDevice> pci;
  /// Where this process may run: its cpuset and, on this machine, its affinity mask.
  CpuSet allowed;
  /// False if a file describes it.
  bool is_this_machine = true;

  /// The cores that have any of `cpus`, each cut down to those.
  [[nodiscard]] Cores cores_in(const CpuSet& cpus) const;
  /// The nodes that have any of `cpus`, but for the further kinds of memory that those CPUs have.
  [[nodiscard]] std::vector<int> nodes_of(const CpuSet& cpus) const;
};

CpuSet cpus_of(const Cores& cores);

/// This machine, or the one in HWLOC_XMLFILE.
Topology load_topology();
/// The machine in a file that `lstopo` wrote.
Topology load_topology(const std::filesystem::path& xml);

}  // namespace keener::bind
