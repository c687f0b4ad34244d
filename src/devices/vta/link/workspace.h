// This process's part of a card's memory, and what should be in it.
#pragma once

#include <map>
#include <unordered_map>

#include "devices/vta/link/link.h"

namespace keener::vta {

/// Thread-safe. Nothing is sent to the card until a run needs it, so planning disturbs nobody.
class Workspace : public std::enable_shared_from_this<Workspace> {
 public:
  /// It is free again when this is destroyed.
  struct Region {
    int64_t address = 0;
    /// What it must hold before a program uses it, if anything.
    std::vector<uint8_t> contents;
    /// The tenancy in which that was sent.
    int64_t sent_in = 0;
  };

  explicit Workspace(std::unique_ptr<Link> link);

  [[nodiscard]] Link& link() const { return *link_; }

  /// Each starts where a row of any buffer may.
  std::shared_ptr<Region> allocate(int64_t bytes);
  std::shared_ptr<Region> store(std::vector<uint8_t> contents);
  /// For what is only read. Equal contents share a region, whichever plan or model they are from.
  std::shared_ptr<Region> share(std::vector<uint8_t> contents);

  // The routes have no way to reserve memory. So the space starts with a random mark, and a
  // tenancy lasts until that is found changed.

  /// Call it before using the card. Returns the tenancy.
  int64_t move_in();
  void send_if_absent(Region& region, int64_t tenancy);
  /// Call it before trusting a result. Throws if the card has restarted or had another client; the
  /// next tenancy then sends everything anew.
  void require_tenancy(int64_t tenancy);

 private:
  using Mark = std::array<uint8_t, 16>;

  void release(Range range);

  std::unique_ptr<Link> link_;

  Mutex ranges_mutex_;
  /// From start to end. No two touch.
  std::map<int64_t, int64_t> free_;

  Mutex contents_mutex_;
  /// By the hash of their contents.
  std::unordered_map<std::size_t, std::weak_ptr<Region>> shared_;
  int64_t tenancy_ = 1;
  std::optional<Mark> mark_;
};

using Region = Workspace::Region;

}  // namespace keener::vta
