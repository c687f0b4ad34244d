// What goes back over HTTP.
#pragma once

#include <string>
#include <vector>

#include "serve/failure.h"
#include "serve/request.h"

namespace google::protobuf {
class Message;
}

namespace keener::serve {

struct Response {
  int status = 200;
  std::string_view media_type = "application/json";
  /// Whole lines, with their ends.
  std::string headers;
  std::string text;
  /// Their bytes follow the text, and are sent from where they lie.
  std::vector<Tensor> tensors;

  [[nodiscard]] std::size_t body_bytes() const;
  /// The status line and all the headers.
  [[nodiscard]] std::string head(bool keeps_alive) const;
};

Response response_to(const Reply& reply);
Response response_to(const Failure& failure);
Response error_response(int status, std::string_view message);
/// `allowed` is such as "GET, HEAD".
Response wrong_method(std::string_view allowed);

/// As Triton writes it: the schema's own names, defaults included, and 64-bit numbers as numbers.
/// With `only_field`, just that field's value.
Response json_response(const google::protobuf::Message& message, const char* only_field = nullptr);

}  // namespace keener::serve
