#include "serve/http/json_request.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/layout.h"
#include "base/words.h"
#include "ops/elements.h"
#include "serve/elements.h"
#include "serve/settings.h"

namespace keener::serve {
namespace {

namespace dom = simdjson::dom;

struct NamedNumber {
  std::string_view name;
  double value;
};

/// JSON lacks these, but Python and perf_analyzer write them as bare words, and Triton reads them.
constexpr std::array named_numbers{NamedNumber{"NaN", NAN}, NamedNumber{"Infinity", INFINITY},
                                   NamedNumber{"-Infinity", -INFINITY}};

/// With each of those words in quotes, outside the strings.
std::string with_quoted_names(std::string_view json) {
  std::string quoted;
  bool is_in_string = false;
  while (!json.empty()) {
    const auto* const named = std::ranges::find_if(
        named_numbers, [&](const NamedNumber& number) { return json.starts_with(number.name); });
    const bool is_bare = !is_in_string && named != named_numbers.end();
    const std::string_view part = is_bare ? named->name : json.substr(0, json[0] == '\\' ? 2 : 1);
    if (part == "\"") is_in_string = !is_in_string;
    quoted.append(is_bare ? 1 : 0, '"').append(part).append(is_bare ? 1 : 0, '"');
    json.remove_prefix(part.size());
  }
  return quoted;
}

template <typename Value>
Value expect(dom::element element, std::string_view what, std::string_view kind) {
  Value value{};
  if (element.get(value) != simdjson::SUCCESS) {
    refuse(Status::bad_request, "{} must be {}", what, kind);
  }
  return value;
}

/// Nothing if it is absent or null, which is how some clients write an absent one.
std::optional<dom::element> member(dom::object object, std::string_view key) {
  dom::element element;
  if (object[key].get(element) != simdjson::SUCCESS || element.is_null()) return std::nullopt;
  return element;
}

dom::element required(dom::object object, std::string_view key, std::string_view owner) {
  if (const auto element = member(object, key)) return *element;
  refuse(Status::bad_request, "{} has no '{}'", owner, key);
}

std::string_view text_member(dom::object object, std::string_view key, std::string_view owner) {
  return expect<std::string_view>(required(object, key, owner), key, "a string");
}

Parameter parameter_of(dom::element element) {
  switch (element.type()) {
    case dom::element_type::BOOL: return element.get_bool().value_unsafe();
    case dom::element_type::INT64: return element.get_int64().value_unsafe();
    case dom::element_type::UINT64: return element.get_uint64().value_unsafe();
    case dom::element_type::STRING: return element.get_string().value_unsafe();
    default: return {};
  }
}

void read_parameters(dom::object owner, auto& target) {
  const auto element = member(owner, "parameters");
  if (!element) return;
  const auto parameters = expect<dom::object>(*element, "parameters", "an object");
  limit_list(parameters.size(), "parameters");
  for (const auto [key, value] : parameters) {
    if (!value.is_null()) target.set_parameter(key, parameter_of(value));
  }
}

template <typename Number>
void gather_one(dom::element element, Gatherer<Number>& gatherer) {
  if constexpr (std::is_floating_point_v<Number>) {
    double number = 0;
    if (element.get(number) == simdjson::SUCCESS) return gatherer.add(number);
    for (const auto& [name, value] : named_numbers) {
      if (element.is_string() && element.get_string().value_unsafe() == name)
        return gatherer.add(value);
    }
  } else if constexpr (std::is_same_v<Number, bool>) {
    const Parameter value = parameter_of(element);
    if (const bool* flag = std::get_if<bool>(&value)) return gatherer.add(*flag);
    const auto* number = std::get_if<int64_t>(&value);
    if (number != nullptr && (*number == 0 || *number == 1)) return gatherer.add(*number);
  } else {
    if (element.is_int64()) return gatherer.add(element.get_int64().value_unsafe());
    if (element.is_uint64()) return gatherer.add(element.get_uint64().value_unsafe());
    // Some encoders write every number with a point. Up to 2^53, that loses nothing.
    double number = 0;
    if (element.get(number) == simdjson::SUCCESS && std::abs(number) < 0x1p53 &&
        number == std::trunc(number)) {
      return gatherer.add(static_cast<int64_t>(number));
    }
  }
  gatherer.refuse_element();
}

/// The parser has bounded the depth.
template <typename Number>
void gather_all(dom::array array, Gatherer<Number>& gatherer) {
  for (const dom::element element : array) {
    if (element.is_array()) {
      gather_all(element.get_array().value_unsafe(), gatherer);
    } else {
      gather_one(element, gatherer);
    }
  }
}

Request::Input read_input(dom::object object, std::size_t json_bytes) {
  Request::Input input{.name = std::string(text_member(object, "name", "an input"))};
  const std::string owner = "input " + mention(input.name);
  input.set_type(text_member(object, "datatype", owner));
  const auto shape = expect<dom::array>(required(object, "shape", owner), "shape", "an array");
  if (shape.size() > max_rank) refuse(Status::bad_request, "{} has over {} axes", owner, max_rank);
  for (const dom::element size : shape) {
    input.shape.push_back(expect<int64_t>(size, "each size in a shape", "a whole number"));
  }
  read_parameters(object, input);

  const auto data = member(object, "data");
  if (data.has_value() == input.binary_bytes.has_value()) {
    refuse(Status::bad_request, "{} must have either 'data' or 'binary_data_size'", owner);
  }
  if (!data) {
    input.require_bytes(*input.binary_bytes);
    return input;
  }
  with_number_type(input.type, [&]<typename Number>(Number) {
    Gatherer<Number> gatherer(input, json_bytes / 2);
    if (data->is_array()) {
      gather_all(data->get_array().value_unsafe(), gatherer);
    } else {
      gather_one(*data, gatherer);
    }
    input.tensor = converted(gatherer.finish(), input.type);
  });
  return input;
}

Request::Output read_output(dom::object object) {
  Request::Output output{.name = std::string(text_member(object, "name", "an output"))};
  read_parameters(object, output);
  return output;
}

Request read_request(dom::parser& parser, std::string_view json) {
  dom::element root;
  const auto parse = [&](std::string_view text) {
    const auto error = parser.max_depth() == max_json_depth && parser.capacity() >= text.size()
                           ? simdjson::SUCCESS
                           : parser.allocate(text.size(), max_json_depth);
    return error != simdjson::SUCCESS ? error : parser.parse(text.data(), text.size()).get(root);
  };
  auto error = parse(json);
  if (error == simdjson::TAPE_ERROR || error == simdjson::NUMBER_ERROR) {
    error = parse(with_quoted_names(json));
  }
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error != simdjson::SUCCESS) {
    refuse(Status::bad_request, "the request is not JSON within the limits: {}",
           simdjson::error_message(error));
  }

  const auto object = expect<dom::object>(root, "the request", "an object");
  Request request;
  if (member(object, "id")) request.id = text_member(object, "id", "the request");
  read_parameters(object, request);
  const auto inputs =
      expect<dom::array>(required(object, "inputs", "the request"), "inputs", "an array");
  limit_list(inputs.size(), "inputs");
  for (const dom::element input : inputs) {
    request.inputs.push_back(
        read_input(expect<dom::object>(input, "each input", "an object"), json.size()));
  }
  if (const auto element = member(object, "outputs")) {
    const auto outputs = expect<dom::array>(*element, "outputs", "an array");
    limit_list(outputs.size(), "outputs");
    for (const dom::element output : outputs) {
      request.outputs.push_back(
          read_output(expect<dom::object>(output, "each output", "an object")));
    }
  }
  return request;
}

}  // namespace

Request decode_json_request(std::string_view json) {
  if (json.empty()) refuse(Status::bad_request, "the request has no JSON");
  json = without_byte_order_mark(json);
  // A parser takes several times its text's size, so one that has met a huge text is not kept.
  constexpr std::size_t most_kept = 4 << 20;
  thread_local dom::parser kept;
  dom::parser once;
  return read_request(json.size() <= most_kept ? kept : once, json);
}

void require_binary_total(std::span<const Request::Input> inputs, std::uint64_t count) {
  std::uint64_t total = 0;
  for (const Request::Input& input : inputs) {
    if (__builtin_add_overflow(total, input.binary_bytes.value_or(0), &total)) total = UINT64_MAX;
  }
  if (total == count) return;
  refuse(Status::bad_request,
         "{} bytes follow the JSON, but the inputs' binary_data_size add up to {}; "
         "Inference-Header-Content-Length must be the JSON's length",
         count, total);
}

void take_binary_inputs(std::string_view bytes, std::span<Request::Input> inputs) {
  require_binary_total(inputs, bytes.size());
  for (Request::Input& input : inputs) {
    if (!input.binary_bytes) continue;
    fill_from(bytes.substr(0, *input.binary_bytes), input);
    bytes.remove_prefix(*input.binary_bytes);
  }
}

}  // namespace keener::serve
