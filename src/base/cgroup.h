// The limits that a container puts on this process: the tightest of its cgroup's and their
// ancestors', in version 1 or 2. `root` stands for "/".
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace keener {

/// In CPUs.
std::optional<double> cgroup_quota(const std::filesystem::path& root);

/// The groups that put a quota on a process, such as "self" or "4711".
std::vector<std::filesystem::path> cpu_groups_of(const std::filesystem::path& root,
                                                 const std::string& process);

/// In bytes.
std::optional<std::size_t> cgroup_memory(const std::filesystem::path& root);

}  // namespace keener
