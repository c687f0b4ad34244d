#include "devices/vta/link/workspace.h"

#include <algorithm>
#include <random>

namespace keener::vta {
namespace {

constexpr int64_t region_alignment = facts_of(Buffer::weights).bytes;

}  // namespace

Workspace::Workspace(std::unique_ptr<Link> link) : link_(std::move(link)) {
  const Range space = link_->facts().space;
  const int64_t start = round_up(space.begin + std::ssize(Mark()), region_alignment);
  if (start >= space.end) fail(ErrorKind::invalid_input, "{} has no room", link_->facts().name);
  free_[start] = space.end;
}

std::shared_ptr<Region> Workspace::allocate(int64_t bytes) {
  const int64_t size = round_up(std::max<int64_t>(bytes, 1), region_alignment);
  Range range;
  {
    const std::scoped_lock lock(ranges_mutex_);
    const auto fit =
        std::ranges::find_if(free_, [&](auto gap) { return gap.second - gap.first >= size; });
    if (fit == free_.end()) {
      fail(ErrorKind::out_of_memory, "{} has no room for {} more bytes among its {}",
           link_->facts().name, bytes, link_->facts().space.size());
    }
    range = {fit->first, fit->first + size};
    if (range.end < fit->second) free_[range.end] = fit->second;
    free_.erase(fit);
  }
  return {new Region{range.begin},
          [self = shared_from_this(), range](const Region* region) mutable {
            delete region;
            // Or a weak pointer to the region would keep the workspace, which holds that pointer.
            std::exchange(self, nullptr)->release(range);
          }};
}

void Workspace::release(Range range) {
  const std::scoped_lock lock(ranges_mutex_);
  if (const auto next = free_.extract(range.end)) range.end = next.mapped();
  const auto after = free_.lower_bound(range.begin);
  if (after != free_.begin() && std::prev(after)->second == range.begin) {
    range.begin = std::prev(after)->first;
  }
  free_[range.begin] = range.end;
}

std::shared_ptr<Region> Workspace::store(std::vector<uint8_t> contents) {
  std::shared_ptr<Region> region = allocate(std::ssize(contents));
  region->contents = std::move(contents);
  return region;
}

std::shared_ptr<Region> Workspace::share(std::vector<uint8_t> contents) {
  const std::size_t hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(contents.data()), contents.size()});
  const std::scoped_lock lock(contents_mutex_);
  // Only when the table would grow, which keeps the cost for each entry constant.
  if (shared_.size() + 1 >= shared_.bucket_count()) {
    std::erase_if(shared_, [](const auto& entry) { return entry.second.expired(); });
    shared_.reserve(2 * shared_.size() + 2);
  }
  std::shared_ptr<Region> region = shared_[hash].lock();
  if (!region || region->contents != contents) shared_[hash] = region = store(std::move(contents));
  return region;
}

int64_t Workspace::move_in() {
  const std::scoped_lock lock(contents_mutex_);
  if (!mark_ && link_->facts().is_shared) {
    Mark mark;
    std::random_device random;
    std::ranges::generate(mark, std::ref(random));
    link_->write(link_->facts().space.begin, mark);
    mark_ = mark;
  }
  return tenancy_;
}

void Workspace::send_if_absent(Region& region, int64_t tenancy) {
  if (region.contents.empty()) return;
  const std::scoped_lock lock(contents_mutex_);
  if (region.sent_in >= tenancy) return;
  link_->write(region.address, region.contents);
  region.sent_in = tenancy;
}

void Workspace::require_tenancy(int64_t tenancy) {
  const Link::Facts& facts = link_->facts();
  if (!facts.is_shared) return;
  Mark found;
  link_->read(facts.space.begin, found);
  const std::scoped_lock lock(contents_mutex_);
  if (tenancy == tenancy_) {
    if (found == mark_) return;
    ++tenancy_;
    mark_.reset();
    // This run has written over the newcomer's data, who must find out too.
    link_->write(facts.space.begin, Mark());
  }
  fail(ErrorKind::device,
       "{} has restarted, or another client has used the same memory; try again, and give each "
       "client its own, as in URL?base=0x10000000&size=0x10000000",
       facts.name);
}

}  // namespace keener::vta
