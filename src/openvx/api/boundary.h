// The C boundary. Every exported function is one of these, so that no exception leaves it, each
// handle is checked, and each failure is logged with its cause.
#pragma once

#include "openvx/graph/graph.h"

namespace keener::vx {

/// For a handler: logs the exception against `subject`, if that is an object. Returns its status.
vx_status report_failure(const void* subject) noexcept;
/// For a handler: likewise, but returns an error object, or null without a context to hold one.
vx_reference report_failure_as_object(const void* subject) noexcept;

template <typename Work>
vx_status attempt(const void* subject, const Work& work) noexcept {
  try {
    work();
    return VX_SUCCESS;
  } catch (...) {
    return report_failure(subject);
  }
}

/// Calls `work(T&)` with the handle's object.
template <typename T, typename Work>
vx_status on(const void* handle, const Work& work) noexcept {
  return attempt(handle, [&] { std::invoke(work, object<T>(handle)); });
}

/// Gives the application a reference to what `make(Owner&)` returns.
template <typename Handle, typename Owner, typename Make>
Handle hand_out(const void* owner, const Make& make) noexcept {
  try {
    const std::shared_ptr<Reference> made = make(object<Owner>(owner));
    made->retain();
    return made->handle<Handle>();
  } catch (...) {
    return reinterpret_cast<Handle>(report_failure_as_object(owner));
  }
}

/// A data object of the form that `describe()` returns. A graph makes it virtual.
template <typename Handle, typename Describe>
Handle create_data(vx_context context, const Describe& describe) noexcept {
  return hand_out<Handle, Context>(context,
                                   [&](Context& owner) { return make_like({owner}, describe()); });
}
template <typename Handle, typename Describe>
Handle create_data(vx_graph graph, const Describe& describe) noexcept {
  return hand_out<Handle, Graph>(graph,
                                 [&](Graph& owner) { return make_like(owner.home(), describe()); });
}
template <typename Handle, typename Owner>
Handle create_like(Owner owner, const Form& form) noexcept {
  return create_data<Handle>(owner, [&] { return form; });
}

template <typename T>
vx_status query(const void* handle, const Query& asked) noexcept {
  return on<T>(handle, [&](T& subject) { subject.query(asked); });
}

template <typename T>
vx_status set(const void* handle, const Setting& setting) noexcept {
  return on<T>(handle, [&](T& subject) { subject.set(setting); });
}

template <typename T, typename Handle>
vx_status release(Handle* handle) noexcept {
  return on<T>(handle != nullptr ? *handle : nullptr, [&](T& subject) {
    subject.release();
    *handle = nullptr;
  });
}

template <typename T>
vx_status copy_whole(const void* handle, void* user, vx_enum usage, vx_enum memory_type) noexcept {
  return on<T>(handle,
               [&](const T& data) { data.copy(data.whole(), user, {}, usage, memory_type); });
}

template <typename T>
vx_status unmap(const void* handle, vx_map_id id) noexcept {
  return on<T>(handle, [&](T& data) { data.unmap(id); });
}

/// Null stays null.
template <typename T>
T* optional_object(const void* handle) {
  return handle != nullptr ? &object<T>(handle) : nullptr;
}

/// There is one target, which "any" names.
inline void require_known_target(vx_enum target, const char* name) {
  if (target == VX_TARGET_ANY) return;
  require(target == VX_TARGET_STRING && name != nullptr &&
              (strcasecmp(name, "any") == 0 || strcasecmp(name, "cpu") == 0),
          VX_ERROR_NOT_SUPPORTED, "the only target is 'cpu', or 'any'");
}

}  // namespace keener::vx
