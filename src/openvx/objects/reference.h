// What is behind every handle. Objects own each other through shared pointers; the application's
// references, which it counts by hand, together make one more.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "openvx/objects/attribute.h"

namespace keener::vx {

class Context;

class Reference : public std::enable_shared_from_this<Reference> {
 public:
  Reference(Context& context, vx_enum type);
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  virtual ~Reference();

  /// Null unless the handle is that of a living object. A stale or wild one is never followed.
  static Reference* find(const void* handle);
  /// Those that the application holds, other than the context itself.
  static std::vector<std::shared_ptr<Reference>> held_in(const Context& context);

  [[nodiscard]] vx_enum type() const { return type_; }
  [[nodiscard]] Context& context() const { return context_; }

  template <typename Handle = vx_reference>
  Handle handle() {
    return reinterpret_cast<Handle>(this);
  }

  /// While it lasts, the application's code on this thread cannot release the last reference.
  class InUse {
   public:
    explicit InUse(const Reference& subject);
    InUse(const InUse&) = delete;
    InUse& operator=(const InUse&) = delete;
    ~InUse();

   private:
    friend Reference;
    const Reference& subject_;
    const InUse* outer_;
  };

  void retain();
  /// Either may destroy the object.
  virtual void release();
  void release_all();
  [[nodiscard]] vx_uint32 count() const;

  virtual void query(const Query& query);
  virtual void set(const Setting& setting);

  std::string name;
  std::atomic<bool> is_logged = true;

 protected:
  void require_not_in_use() const;

 private:
  Context& context_;
  vx_enum type_;
  vx_uint32 count_ = 0;
  std::shared_ptr<Reference> held_;
};

/// What a function that makes objects returns when it cannot.
class ErrorObject : public Reference {
 public:
  ErrorObject(Context& context, vx_status cause)
      : Reference(context, VX_TYPE_ERROR), status(cause) {}

  const vx_status status;
};

/// The object of class T behind a handle.
template <typename T>
T& object(const void* handle) {
  Reference* const found = Reference::find(handle);
  T* const typed = dynamic_cast<T*>(found);
  require(typed != nullptr && found->type() != VX_TYPE_ERROR, VX_ERROR_INVALID_REFERENCE,
          "a handle is null, released, the result of a failed call, or of another type");
  return *typed;
}

template <typename T>
std::shared_ptr<T> share(T& reference) {
  return std::static_pointer_cast<T>(reference.shared_from_this());
}

}  // namespace keener::vx
