// Walking over a protobuf message's fields, without copies.
#pragma once

#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "formats/onnx/messages.h"

namespace keener::onnx {

using Wire = protozero::pbf_wire_type;

// A field is known by its number in onnx.proto and its encoding. As in protobuf's own parsers, one
// with another encoding is skipped as unknown.

constexpr uint32_t varint(uint32_t number) { return protozero::tag_and_type(number, Wire::varint); }
constexpr uint32_t fixed32(uint32_t number) {
  return protozero::tag_and_type(number, Wire::fixed32);
}
constexpr uint32_t fixed64(uint32_t number) {
  return protozero::tag_and_type(number, Wire::fixed64);
}
constexpr uint32_t nested(uint32_t number) {
  return protozero::tag_and_type(number, Wire::length_delimited);
}

/// AttributeProto.AttributeType, as far as Keener reads it.
enum class AttributeKind : int64_t {
  unset,
  real,
  integer,
  text,
  tensor,
  graph,
  reals,
  integers,
  texts,
  type = 13
};

/// One field of a message.
struct Field {
  uint32_t key = 0;
  /// Without key or length. For a single number, that is the same as a packed list of it.
  std::string_view bytes;
  /// With them.
  std::string_view whole;

  [[nodiscard]] int64_t integer() const {
    const char* next = bytes.data();
    return static_cast<int64_t>(protozero::decode_varint(&next, next + bytes.size()));
  }

  void append_to(Integers& list) const {
    const char* end = bytes.data() + bytes.size();
    for (const char* next = bytes.data(); next != end;) {
      list.push_back(static_cast<int64_t>(protozero::decode_varint(&next, end)));
    }
  }

  void append_to(Reals& list) const {
    if (bytes.size() % sizeof(float) != 0) throw protozero::invalid_length_exception();
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(float)) {
      std::memcpy(&list.emplace_back(), &bytes[at], sizeof(float));
    }
  }
};

/// A message's fields in turn: `for (Fields field(bytes); field.next();)`.
class Fields : public Field {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}

  bool next() {
    const char* first = reader_.data().data();
    if (!reader_.next()) return false;
    key = reader_.tag_and_type();
    if (reader_.wire_type() == Wire::length_delimited) {
      const protozero::data_view view = reader_.get_view();
      bytes = {view.data(), view.size()};
    } else {
      const char* start = reader_.data().data();
      reader_.skip();
      bytes = {start, reader_.data().data()};
    }
    whole = {first, reader_.data().data()};
    return true;
  }

 private:
  protozero::pbf_reader reader_;
};

inline Entry parse_entry(std::string_view bytes) {
  Entry entry;
  for (Fields field(bytes); field.next();) {
    if (field.key == nested(1)) entry.key = field.bytes;
    if (field.key == nested(2)) entry.value = field.bytes;
  }
  return entry;
}

/// Runs `work`, and turns protozero's exceptions into an Error.
template <typename Work>
auto decoding(const Work& work) {
  try {
    return work();
  } catch (const protozero::end_of_buffer_exception&) {
    fail(ErrorKind::invalid_model, "it is truncated or damaged: it ends inside a field");
  } catch (const protozero::exception&) {
    fail(ErrorKind::invalid_model, "it is damaged: it is not valid protobuf");
  }
}

}  // namespace keener::onnx
