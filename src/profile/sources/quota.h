// How much CPU quotas hold some processes back.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>

#include "profile/recording.h"

namespace keener::profile {

class QuotaWatch {
 public:
  /// `root` stands for "/".
  explicit QuotaWatch(std::filesystem::path root) : root_(std::move(root)) {}

  /// Call it now and then: a program may join a group after its start, and remove it before its
  /// end.
  void look(const std::set<pid_t>& processes);
  /// Nothing if no quota applies.
  [[nodiscard]] std::optional<Throttling> worst() const;

 private:
  struct Group {
    Throttling first;
    Throttling latest;
  };

  std::filesystem::path root_;
  /// The texts of /proc/PID/cgroup that have been followed.
  std::set<std::string> memberships_;
  std::map<std::filesystem::path, Group> groups_;
};

}  // namespace keener::profile
