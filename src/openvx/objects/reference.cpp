#include "openvx/objects/reference.h"

#include <mutex>
#include <unordered_set>

#include "openvx/objects/context.h"

namespace keener::vx {
namespace {

struct Registry {
  /// Guards the objects' counts too.
  std::mutex mutex;
  std::unordered_set<Reference*> living;
};

Registry& registry() {
  // Never destroyed: programs release their objects from static destructors of their own.
  static Registry& only = *new Registry;
  return only;
}

thread_local const Reference::InUse* innermost_use = nullptr;

}  // namespace

Reference::InUse::InUse(const Reference& subject) : subject_(subject), outer_(innermost_use) {
  innermost_use = this;
}

Reference::InUse::~InUse() { innermost_use = outer_; }

void Reference::require_not_in_use() const {
  for (const InUse* use = innermost_use; use != nullptr; use = use->outer_) {
    require(&use->subject_ != this, VX_FAILURE,
            "a graph's own kernels and callbacks cannot release it or its context");
  }
}

Reference::Reference(Context& context, vx_enum type) : context_(context), type_(type) {
  const std::scoped_lock lock(registry().mutex);
  registry().living.insert(this);
}

Reference::~Reference() {
  const std::scoped_lock lock(registry().mutex);
  registry().living.erase(this);
}

Reference* Reference::find(const void* handle) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().living.find(static_cast<Reference*>(const_cast<void*>(handle)));
  return found != registry().living.end() ? *found : nullptr;
}

std::vector<std::shared_ptr<Reference>> Reference::held_in(const Context& context) {
  const std::scoped_lock lock(registry().mutex);
  std::vector<std::shared_ptr<Reference>> held;
  for (const Reference* reference : registry().living) {
    if (&reference->context_ == &context && reference != &context && reference->held_) {
      held.push_back(reference->held_);
    }
  }
  return held;
}

void Reference::retain() {
  const std::scoped_lock lock(registry().mutex);
  if (count_++ == 0) held_ = shared_from_this();
}

void Reference::release() {
  // It outlives the lock, which the destructor takes.
  std::shared_ptr<Reference> last;
  const std::scoped_lock lock(registry().mutex);
  require(count_ > 0, VX_ERROR_INVALID_REFERENCE, "the application holds no reference to release");
  if (count_ == 1) require_not_in_use();
  if (--count_ == 0) last = std::move(held_);
}

void Reference::release_all() {
  std::shared_ptr<Reference> last;
  const std::scoped_lock lock(registry().mutex);
  count_ = 0;
  last = std::move(held_);
}

vx_uint32 Reference::count() const {
  const std::scoped_lock lock(registry().mutex);
  return count_;
}

void Reference::query(const Query& query) {
  switch (query.attribute) {
    case VX_REFERENCE_COUNT: return query.answer<vx_uint32>(count());
    case VX_REFERENCE_TYPE: return query.answer<vx_enum>(type_);
    case VX_REFERENCE_NAME: return query.answer<const vx_char*>(name.c_str());
    default: refuse_attribute(query.attribute);
  }
}

void Reference::set(const Setting& setting) { refuse_attribute(setting.attribute); }

}  // namespace keener::vx
