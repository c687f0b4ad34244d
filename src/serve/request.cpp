#include "serve/request.h"

#include <bit>

#include "base/arithmetic.h"
#include "base/layout.h"
#include "serve/datatypes.h"
#include "serve/failure.h"
#include "serve/models/signature.h"
#include "serve/settings.h"

namespace keener::serve {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors travel as they lie in memory");

std::uint64_t as_count(std::string_view key, const Parameter& value) {
  if (const auto* count = std::get_if<std::uint64_t>(&value)) return *count;
  if (const auto* count = std::get_if<int64_t>(&value); count != nullptr && *count >= 0) {
    return *count;
  }
  refuse(Status::bad_request, "the parameter '{}' must be a whole number of 0 or more", key);
}

bool as_flag(std::string_view key, const Parameter& value) {
  if (const bool* flag = std::get_if<bool>(&value)) return *flag;
  refuse(Status::bad_request, "the parameter '{}' must be true or false", key);
}

void refuse_shared_memory(std::string_view key) {
  if (!key.starts_with("shared_memory_")) return;
  refuse(Status::bad_request, "Keener does not support shared memory; send the tensor itself");
}

}  // namespace

void Request::Input::set_type(std::string_view datatype) {
  type = from_protocol_name(datatype);
  if (type != DataType::undefined) return;
  refuse(Status::bad_request, "input {} has the datatype {}, which no model here takes",
         mention(name), mention(datatype));
}

void Request::Input::set_parameter(std::string_view key, const Parameter& value) {
  refuse_shared_memory(key);
  if (key == "binary_data_size") binary_bytes = as_count(key, value);
}

std::size_t Request::Input::byte_size() const {
  try {
    return checked_multiply(element_count(shape), static_cast<int64_t>(size_of(type)));
  } catch (const Error& error) {
    refuse(Status::bad_request, "input {}: {}", mention(name), error.what());
  }
}

void Request::Input::require_bytes(std::uint64_t count) const {
  if (count == byte_size()) return;
  refuse(Status::bad_request, "input {} has {} bytes, but {} of shape {} takes {}", mention(name),
         count, protocol_name(type), bracketed(shape), byte_size());
}

void Request::Output::set_parameter(std::string_view key, const Parameter& value) {
  refuse_shared_memory(key);
  if (key == "classification") classes = as_count(key, value);
  if (key == "binary_data") is_binary = as_flag(key, value);
}

void Request::set_parameter(std::string_view key, const Parameter& value) {
  if (key == "binary_data_output") {
    outputs_are_binary = as_flag(key, value);
  } else if (key == "priority") {
    priority = as_count(key, value);
  } else if (key == "timeout") {
    const std::uint64_t microseconds = as_count(key, value);
    if (microseconds > 0) timeout = from_microseconds(microseconds);
  } else if (key == "sequence_id" && value != Parameter(int64_t{0}) &&
             value != Parameter(std::uint64_t{0}) && value != Parameter(std::string_view())) {
    refuse(Status::bad_request, "Keener keeps no state between requests, so sequence_id must be 0");
  }
}

void limit_list(std::size_t length, std::string_view what) {
  if (length <= max_list_length) return;
  refuse(Status::bad_request, "the request has more than {} {}", max_list_length, what);
}

std::string_view Reply::Output::datatype() const {
  return tensor ? protocol_name(tensor.type()) : "BYTES";
}

std::string length_prefixed(const std::vector<std::string>& texts) {
  std::string bytes;
  for (const std::string& text : texts) {
    const auto length = static_cast<std::uint32_t>(text.size());
    bytes.append(reinterpret_cast<const char*>(&length), sizeof(length)).append(text);
  }
  return bytes;
}

}  // namespace keener::serve
