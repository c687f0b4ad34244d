#include "serve/grpc/infer_codec.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/layout.h"
#include "base/raw_bytes.h"
#include "formats/data/text.h"
#include "serve/elements.h"

namespace keener::serve {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;
using protozero::tag_and_type;

/// Requests and responses share all but the last three.
enum MessageField {
  model_field = 1,
  version_field = 2,
  id_field = 3,
  parameters_field = 4,
  tensors_field = 5,
  wanted_outputs_field = 6,
  raw_inputs_field = 7,
  raw_outputs_field = 6,
};
enum TensorField {
  name_field = 1,
  datatype_field,
  shape_field,
  tensor_parameters_field,
  contents_field
};
enum ParameterField { bool_field = 1, int64_field = 2, string_field = 3, uint64_field = 5 };
enum StreamField { error_field = 1, response_field = 2 };

constexpr auto nested(int field) { return tag_and_type(field, pbf_wire_type::length_delimited); }
constexpr auto varint(int field) { return tag_and_type(field, pbf_wire_type::varint); }

std::string_view view_of(pbf_reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

/// The last one counts, as with any single field.
std::string_view text_field(pbf_reader message, int field) {
  std::string_view text;
  while (message.next(field, pbf_wire_type::length_delimited)) text = view_of(message);
  return text;
}

/// A list may come packed, or a number at a time.
template <typename Wire>
void read_numbers(pbf_reader& reader, const auto& add) {
  const auto read = [&](pbf_wire_type single, auto get_one, auto get_packed) {
    if (reader.wire_type() == single) return add((reader.*get_one)());
    if (reader.wire_type() != pbf_wire_type::length_delimited) return reader.skip();
    for (const Wire number : (reader.*get_packed)()) add(number);
  };
  if constexpr (std::is_same_v<Wire, float>) {
    read(pbf_wire_type::fixed32, &pbf_reader::get_float, &pbf_reader::get_packed_float);
  } else if constexpr (std::is_same_v<Wire, double>) {
    read(pbf_wire_type::fixed64, &pbf_reader::get_double, &pbf_reader::get_packed_double);
  } else if constexpr (std::is_signed_v<Wire>) {
    read(pbf_wire_type::varint, &pbf_reader::get_int64, &pbf_reader::get_packed_int64);
  } else {
    read(pbf_wire_type::varint, &pbf_reader::get_uint64, &pbf_reader::get_packed_uint64);
  }
}

/// One entry of a map of parameters.
void read_parameter(pbf_reader entry, auto& target) {
  constexpr int key_field = 1;
  constexpr int value_field = 2;
  const std::string_view bytes = text_field(entry, value_field);
  Parameter value;
  for (pbf_reader choice(bytes.data(), bytes.size()); choice.next();) {
    switch (choice.tag_and_type()) {
      case varint(bool_field): value = choice.get_uint64() != 0; break;
      case varint(int64_field): value = choice.get_int64(); break;
      case varint(uint64_field): value = choice.get_uint64(); break;
      case nested(string_field): value = view_of(choice); break;
      default: choice.skip();
    }
  }
  target.set_parameter(text_field(entry, key_field), value);
}

/// The field of InferTensorContents that holds a type, which the 16-bit floats lack.
int contents_field_for(const Request::Input& input) {
  switch (input.type) {
    case DataType::boolean: return 1;
    case DataType::int8:
    case DataType::int16:
    case DataType::int32: return 2;
    case DataType::int64: return 3;
    case DataType::uint8:
    case DataType::uint16:
    case DataType::uint32: return 4;
    case DataType::uint64: return 5;
    case DataType::float32: return 6;
    case DataType::float64: return 7;
    default:
      refuse(Status::bad_request, "input {} is {}, so it must be in raw_input_contents",
             mention(input.name), protocol_name(input.type));
  }
}

void read_contents(std::string_view contents, Request::Input& input) {
  const int field = contents_field_for(input);
  with_number_type(input.type, [&]<typename Number>(Number) {
    using Integer = std::conditional_t<std::is_signed_v<Number>, int64_t, std::uint64_t>;
    using Wire = std::conditional_t<std::is_floating_point_v<Number>, Number, Integer>;
    Gatherer<Number> gatherer(input, contents.size());
    for (pbf_reader reader(contents.data(), contents.size()); reader.next(field);) {
      read_numbers<Wire>(reader, [&](Wire number) { gatherer.add(number); });
    }
    input.tensor = gatherer.finish();
  });
}

Request::Input decode_input(pbf_reader message, std::optional<std::string_view> raw) {
  Request::Input input{.name = std::string(text_field(message, name_field))};
  input.set_type(text_field(message, datatype_field));
  const std::string_view contents = text_field(message, contents_field);
  while (message.next()) {
    if (message.tag() == shape_field) {
      read_numbers<int64_t>(message, [&](int64_t size) {
        if (input.shape.size() == max_rank) {
          refuse(Status::bad_request, "input {} has over {} axes", mention(input.name), max_rank);
        }
        input.shape.push_back(size);
      });
    } else if (message.tag_and_type() == nested(tensor_parameters_field)) {
      read_parameter(message.get_message(), input);
    } else {
      message.skip();
    }
  }
  if (raw && !contents.empty()) {
    refuse(Status::bad_request, "input {} has both contents and raw_input_contents",
           mention(input.name));
  }
  raw ? fill_from(*raw, input) : read_contents(contents, input);
  return input;
}

Request::Output decode_output(pbf_reader message) {
  constexpr int output_parameters_field = 2;
  Request::Output output{.name = std::string(text_field(message, name_field))};
  while (message.next(output_parameters_field, pbf_wire_type::length_delimited)) {
    read_parameter(message.get_message(), output);
  }
  return output;
}

Request decode_fields(pbf_reader message) {
  Request request;
  std::vector<pbf_reader> inputs;
  std::vector<std::string_view> raws;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case nested(id_field): request.id = view_of(message); break;
      case nested(parameters_field): read_parameter(message.get_message(), request); break;
      case nested(tensors_field): inputs.push_back(message.get_message()); break;
      case nested(raw_inputs_field): raws.push_back(view_of(message)); break;
      case nested(wanted_outputs_field):
        request.outputs.push_back(decode_output(message.get_message()));
        break;
      default: message.skip();
    }
    limit_list(std::max({inputs.size(), raws.size(), request.outputs.size()}), "inputs or outputs");
  }
  if (!raws.empty() && raws.size() != inputs.size()) {
    refuse(Status::bad_request, "the request has {} inputs, but {} raw_input_contents",
           inputs.size(), raws.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    request.inputs.push_back(
        decode_input(inputs[i], raws.empty() ? std::nullopt : std::optional(raws[i])));
  }
  return request;
}

auto decoding(std::string_view message, const auto& decode) {
  try {
    return decode(pbf_reader(message.data(), message.size()));
  } catch (const protozero::exception&) {
    refuse(Status::bad_request, "the message is not a ModelInferRequest");
  }
}

void add_text(pbf_writer& writer, int field, std::string_view text) {
  writer.add_bytes(field, text.data(), text.size());
}

}  // namespace

InferAddress address_of(std::string_view message) {
  return decoding(message, [](const pbf_reader& reader) {
    return InferAddress{text_field(reader, model_field), text_field(reader, version_field),
                        text_field(reader, id_field)};
  });
}

Request decode_infer_request(std::string_view message) { return decoding(message, decode_fields); }

std::string encode_infer_response(const Reply& reply) {
  std::string message;
  pbf_writer writer(message);
  add_text(writer, model_field, reply.model);
  add_text(writer, version_field, reply.version);
  add_text(writer, id_field, reply.id);
  for (const Reply::Output& output : reply.outputs) {
    pbf_writer tensor(writer, tensors_field);
    add_text(tensor, name_field, output.name);
    add_text(tensor, datatype_field, output.datatype());
    tensor.add_packed_int64(shape_field, output.shape.begin(), output.shape.end());
  }
  for (const Reply::Output& output : reply.outputs) {
    const std::string texts = length_prefixed(output.texts);
    const std::string_view bytes = output.tensor ? raw_bytes_of(output.tensor) : texts;
    if (message.size() + bytes.size() > INT32_MAX / 2) {
      refuse(Status::too_large, "the outputs are over the 1 GiB of a gRPC message; use HTTP");
    }
    add_text(writer, raw_outputs_field, bytes);
  }
  return message;
}

std::string encode_stream_response(std::string_view infer_response) {
  std::string message;
  pbf_writer writer(message);
  add_text(writer, response_field, infer_response);
  return message;
}

std::string encode_stream_error(std::string_view error, std::string_view id) {
  std::string message;
  pbf_writer writer(message);
  add_text(writer, error_field, as_utf8(error));
  add_text(writer, response_field, encode_infer_response({.id = as_utf8(id)}));
  return message;
}

}  // namespace keener::serve
