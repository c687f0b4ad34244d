// Writing protobuf messages. Callers use the numbers of fields in onnx.proto.
#pragma once

#include <array>
#include <bit>
#include <protozero/buffer_string.hpp>
#include <utility>

#include "formats/onnx/fields.h"
#include "formats/onnx/rope.h"

namespace keener::onnx {

/// A message in the making. It borrows the elements of tensors, and copies the rest.
class Encoder {
 public:
  Encoder& integer(uint32_t number, int64_t value) {
    protozero::add_varint_to_buffer(&recent_, varint(number));
    protozero::add_varint_to_buffer(&recent_, static_cast<std::uint64_t>(value));
    return *this;
  }

  Encoder& real(uint32_t number, float value) {
    protozero::add_varint_to_buffer(&recent_, fixed32(number));
    recent_.append(std::bit_cast<std::array<char, sizeof value>>(value).data(), sizeof value);
    return *this;
  }

  Encoder& text(uint32_t number, std::string_view value) {
    head(number, value.size());
    return encoded(value);
  }

  Encoder& encoded(std::string_view fields) {
    recent_ += fields;
    return *this;
  }

  Encoder& lent(uint32_t number, std::string_view bytes) {
    head(number, bytes.size());
    flush().borrow(bytes);
    return *this;
  }

  Encoder& message(uint32_t number, Rope inner) {
    head(number, inner.size());
    flush().add(std::move(inner));
    return *this;
  }

  Encoder& entry(uint32_t number, const Entry& pair) {
    return message(number, Encoder().text(1, pair.key).text(2, pair.value).finish());
  }

  Rope finish() { return std::move(flush()); }

  std::string finish_as_text() { return flush().joined(); }

 private:
  void head(uint32_t number, std::size_t length) {
    protozero::add_varint_to_buffer(&recent_, nested(number));
    protozero::add_varint_to_buffer(&recent_, length);
  }

  Rope& flush() {
    if (!recent_.empty()) rope_.add(std::exchange(recent_, {}));
    return rope_;
  }

  Rope rope_;
  std::string recent_;
};

}  // namespace keener::onnx
