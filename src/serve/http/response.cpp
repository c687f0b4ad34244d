#include "serve/http/response.h"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <boost/beast/http/status.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ops/elements.h"
#include "serve/elements.h"

namespace keener::serve {
namespace {

using Json = nlohmann::ordered_json;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

/// Bytes that are not UTF-8 become U+FFFD.
std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

int http_status(Status status) {
  switch (status) {
    case Status::bad_request:
    case Status::cancelled: return 400;
    case Status::unauthenticated: return 401;
    case Status::forbidden: return 403;
    case Status::not_found: return 404;
    case Status::too_large: return 413;
    case Status::unsupported: return 501;
    case Status::unavailable: return 503;
    default: return 500;
  }
}

/// Floats get the fewest digits that read back the same. JSON has no NaN or infinity.
void append_elements(const Tensor& tensor, std::string& text) {
  with_number_type(tensor.type(), [&]<typename Number>(Number) {
    const Tensor numbers = converted(tensor, data_type_of<Number>());
    for (const Number number : numbers.values<Number>()) {
      std::array<char, 32> digits;
      const char* end = std::isfinite(number)
                            ? fmt::format_to(digits.data(), FMT_COMPILE("{},"), number)
                            : fmt::format_to(digits.data(), FMT_COMPILE("null,"));
      text.append(digits.data(), end - digits.data());
    }
    if (numbers.size() > 0) text.pop_back();
  });
}

Tensor tensor_of_bytes(std::string bytes) {
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  return {DataType::uint8, {std::ssize(*owner)}, std::shared_ptr<void>(owner, owner->data())};
}

void append_output(const Reply::Output& output, Response& response) {
  std::string& text = response.text;
  fmt::format_to(std::back_inserter(text), R"({{"name":{},"datatype":"{}","shape":{},)",
                 text_of(output.name), output.datatype(), bracketed(output.shape));
  if (output.is_binary) {
    const Tensor& bytes = response.tensors.emplace_back(
        output.tensor ? output.tensor : tensor_of_bytes(length_prefixed(output.texts)));
    fmt::format_to(std::back_inserter(text), R"("parameters":{{"binary_data_size":{}}}}})",
                   bytes.byte_size());
  } else if (output.tensor) {
    text += R"("data":[)";
    append_elements(output.tensor, text);
    text += "]}";
  } else {
    text += R"("data":)" + text_of(output.texts) + "}";
  }
}

Json json_of(const Message& message);

/// Of a repeated field's element, or with `index` -1 of a single one.
Json value_of(const Message& message, const FieldDescriptor* field, int index) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
#define KEENER_FIELD(Type) \
  (index < 0 ? fields.Get##Type(message, field) : fields.GetRepeated##Type(message, field, index))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32: return KEENER_FIELD(Int32);
    case FieldDescriptor::CPPTYPE_INT64: return KEENER_FIELD(Int64);
    case FieldDescriptor::CPPTYPE_UINT32: return KEENER_FIELD(UInt32);
    case FieldDescriptor::CPPTYPE_UINT64: return KEENER_FIELD(UInt64);
    case FieldDescriptor::CPPTYPE_FLOAT: return KEENER_FIELD(Float);
    case FieldDescriptor::CPPTYPE_DOUBLE: return KEENER_FIELD(Double);
    case FieldDescriptor::CPPTYPE_BOOL: return KEENER_FIELD(Bool);
    case FieldDescriptor::CPPTYPE_ENUM: return KEENER_FIELD(Enum)->name();
    case FieldDescriptor::CPPTYPE_STRING: return KEENER_FIELD(String);
    default: return json_of(KEENER_FIELD(Message));
  }
#undef KEENER_FIELD
}

Json json_of(const Message& message) {
  Json object = Json::object();
  const google::protobuf::Reflection& fields = *message.GetReflection();
  for (int number = 0; number < message.GetDescriptor()->field_count(); ++number) {
    const FieldDescriptor* field = message.GetDescriptor()->field(number);
    if (!field->is_repeated()) {
      if (field->has_presence() && !fields.HasField(message, field)) continue;
      object[field->name()] = value_of(message, field, -1);
      continue;
    }
    Json& all = object[field->name()] = field->is_map() ? Json::object() : Json::array();
    for (int index = 0; index < fields.FieldSize(message, field); ++index) {
      Json one = value_of(message, field, index);
      if (field->is_map()) {
        const Json& key = one["key"];
        all[key.is_string() ? key.get<std::string>() : key.dump()] = one["value"];
      } else {
        all.push_back(std::move(one));
      }
    }
  }
  return object;
}

}  // namespace

std::size_t Response::body_bytes() const {
  std::size_t bytes = text.size();
  for (const Tensor& tensor : tensors) bytes += tensor.byte_size();
  return bytes;
}

std::string Response::head(bool keeps_alive) const {
  namespace http = boost::beast::http;
  const auto reason = http::obsolete_reason(http::int_to_status(status));
  return fmt::format(FMT_COMPILE("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n"
                                 "Connection: {}\r\n{}\r\n"),
                     status, std::string_view(reason.data(), reason.size()), media_type,
                     body_bytes(), keeps_alive ? "keep-alive" : "close", headers);
}

Response response_to(const Reply& reply) {
  Response response;
  std::string& text = response.text;
  text = fmt::format(R"({{"model_name":{},"model_version":"{}",)", text_of(reply.model),
                     reply.version);
  if (!reply.id.empty()) text += R"("id":)" + text_of(reply.id) + ",";
  text += R"("outputs":[)";
  for (const Reply::Output& output : reply.outputs) {
    if (text.back() != '[') text += ',';
    append_output(output, response);
  }
  text += "]}";
  response.headers =
      fmt::format(FMT_COMPILE("Server-Timing: queue;dur={:.3f}, run;dur={:.3f}\r\n"),
                  in_milliseconds(reply.time_in_queue), in_milliseconds(reply.time_running));
  if (!response.tensors.empty()) {
    response.media_type = "application/octet-stream";
    response.headers += fmt::format("Inference-Header-Content-Length: {}\r\n", text.size());
  }
  return response;
}

Response error_response(int status, std::string_view message) {
  return {.status = status, .text = text_of({{"error", message}})};
}

Response wrong_method(std::string_view allowed) {
  Response response = error_response(405, fmt::format("this path takes only {}", allowed));
  response.headers = fmt::format("Allow: {}\r\n", allowed);
  return response;
}

Response response_to(const Failure& failure) {
  Response response = error_response(http_status(failure.status()), failure.what());
  if (failure.status() == Status::unauthenticated)
    response.headers = "WWW-Authenticate: Bearer\r\n";
  if (failure.status() == Status::unavailable) {
    const auto wait = std::chrono::ceil<std::chrono::seconds>(failure.backlog());
    response.headers = fmt::format("Retry-After: {}\r\n", std::max<int64_t>(wait.count(), 1));
  }
  return response;
}

Response json_response(const Message& message, const char* only_field) {
  const Json json = json_of(message);
  return {.text = text_of(only_field == nullptr ? json : json.at(only_field))};
}

}  // namespace keener::serve
