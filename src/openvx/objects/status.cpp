#include "openvx/objects/status.h"

#include <new>

#include "keener/error.h"

namespace keener::vx {
namespace {

vx_status status_of(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::file:
    case Error::Kind::invalid_input: return VX_ERROR_INVALID_PARAMETERS;
    case Error::Kind::invalid_model: return VX_ERROR_INVALID_FORMAT;
    case Error::Kind::unsupported: return VX_ERROR_NOT_SUPPORTED;
    case Error::Kind::out_of_memory: return VX_ERROR_NO_MEMORY;
    case Error::Kind::cancelled: return VX_ERROR_GRAPH_ABANDONED;
    case Error::Kind::device: return VX_ERROR_NO_RESOURCES;
  }
  return VX_FAILURE;
}

}  // namespace

Failure Failure::current() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const Error& error) {
    return {status_of(error.kind()), error.what()};
  } catch (const std::bad_alloc&) {
    return {VX_ERROR_NO_MEMORY, "there is not enough memory"};
  } catch (const std::length_error&) {
    return {VX_ERROR_NO_MEMORY, "a size exceeds all memory"};
  } catch (const std::exception& error) {
    return {VX_FAILURE, error.what()};
  } catch (...) {
    return {VX_FAILURE, "a callback has thrown an exception"};
  }
}

void refuse_formatted(vx_status status, fmt::string_view format, fmt::format_args values) {
  throw Failure(status, fmt::vformat(format, values));
}

}  // namespace keener::vx
