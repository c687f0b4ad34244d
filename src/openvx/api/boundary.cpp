#include "openvx/api/boundary.h"

namespace keener::vx {

vx_status report_failure(const void* subject) noexcept {
  try {
    const Failure failure = Failure::current();
    if (Reference* const found = Reference::find(subject)) {
      found->context().log(*found, failure.status(), failure.what());
    }
    return failure.status();
  } catch (...) {
    // Not even the message could be made.
    return VX_ERROR_NO_MEMORY;
  }
}

vx_reference report_failure_as_object(const void* subject) noexcept {
  const vx_status status = report_failure(subject);
  try {
    const Reference* const found = Reference::find(subject);
    return found != nullptr ? found->context().error_object(status) : nullptr;
  } catch (...) {
    return nullptr;
  }
}

}  // namespace keener::vx
