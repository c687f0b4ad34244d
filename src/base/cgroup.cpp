#include "base/cgroup.h"

#include <algorithm>
#include <fstream>
#include <vector>

#include "base/words.h"

namespace keener {
namespace {

namespace fs = std::filesystem;

bool lists(std::string_view controllers, std::string_view controller) {
  return std::ranges::count(split(controllers, ","), controller) > 0;
}

enum class Version { v1, v2 };

struct Group {
  fs::path folder;
  Version version;
};

/// A process's group. Lines read "4:cpu,cpuacct:/path" in v1 and "0::/path" in v2.
std::optional<fs::path> own_group(const fs::path& process, Version version,
                                  std::string_view controller) {
  std::ifstream file(process / "cgroup");
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    if (version == Version::v2 ? controllers.empty() : lists(controllers, controller)) return path;
  }
  return std::nullopt;
}

/// The process's own groups and their ancestors, wherever `controller` may be at work.
std::vector<Group> enclosing_groups(const fs::path& root, std::string_view controller,
                                    const std::string& process = "self") {
  std::vector<Group> groups;
  // Lines read "ID PARENT DEVICE TOP MOUNT_POINT OPTIONS [TAGS...] - TYPE SOURCE CONTROLLERS".
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::vector<std::string_view> fields = split(line, " ");
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 6 || fields.end() - dash < 4) continue;
    if (dash[1] != "cgroup2" && !(dash[1] == "cgroup" && lists(dash[3], controller))) continue;
    const Version version = dash[1] == "cgroup2" ? Version::v2 : Version::v1;
    const std::optional<fs::path> own = own_group(root / "proc" / process, version, controller);
    if (!own) continue;

    // A container sees only the part of the hierarchy from TOP down.
    fs::path folder = root / fs::path(fields[4]).relative_path();
    groups.push_back({folder, version});
    for (const fs::path& child : own->lexically_relative(fields[3])) {
      if (child == "..") break;
      groups.push_back({folder /= child, version});
    }
  }
  return groups;
}

/// No limit is written "max" in v2 and -1 in v1.
std::optional<double> quota_in(const Group& group) {
  double quota = 0;
  double period = 0;
  if (group.version == Version::v2) {
    std::ifstream(group.folder / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group.folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group.folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

/// No limit is written "max" in v2, and as a huge number in v1.
std::optional<std::size_t> memory_in(const Group& group) {
  std::size_t bytes = 0;
  std::ifstream(group.folder /
                (group.version == Version::v2 ? "memory.max" : "memory.limit_in_bytes")) >>
      bytes;
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

template <typename Limit>
std::optional<Limit> tightest(const std::vector<Group>& groups,
                              std::optional<Limit> (*limit_in)(const Group&)) {
  std::optional<Limit> least;
  for (const Group& group : groups) {
    const std::optional<Limit> limit = limit_in(group);
    if (limit && (!least || *limit < *least)) least = limit;
  }
  return least;
}

}  // namespace

std::optional<double> cgroup_quota(const fs::path& root) {
  return tightest(enclosing_groups(root, "cpu"), quota_in);
}

std::vector<fs::path> cpu_groups_of(const fs::path& root, const std::string& process) {
  std::vector<fs::path> folders;
  for (const Group& group : enclosing_groups(root, "cpu", process)) {
    if (quota_in(group)) folders.push_back(group.folder);
  }
  return folders;
}

std::optional<std::size_t> cgroup_memory(const fs::path& root) {
  return tightest(enclosing_groups(root, "memory"), memory_in);
}

}  // namespace keener
