#include "serve/http/routes.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include "serve/control.h"
#include "serve/http/url.h"
#include "serve/metrics.h"

namespace keener::serve {
namespace {

using Call = Route::Call;

struct Pattern {
  /// '*' is a model's name, and '#' its version.
  std::string_view path;
  Call call;
};

constexpr auto patterns = std::to_array<Pattern>({
    {"/v2/models/*/infer", Call::infer},
    {"/v2/models/*/versions/#/infer", Call::infer},
    {"/v2/health/live", Call::live},
    {"/v2/health/ready", Call::ready},
    {"/v2", Call::server_metadata},
    {"/v2/models/stats", Call::statistics},
    {"/v2/models/*", Call::model_metadata},
    {"/v2/models/*/versions/#", Call::model_metadata},
    {"/v2/models/*/ready", Call::model_ready},
    {"/v2/models/*/versions/#/ready", Call::model_ready},
    {"/v2/models/*/config", Call::config},
    {"/v2/models/*/versions/#/config", Call::config},
    {"/v2/models/*/stats", Call::statistics},
    {"/v2/models/*/versions/#/stats", Call::statistics},
    {"/v2/repository/index", Call::index},
    {"/v2/repository/models/*/load", Call::load},
    {"/v2/repository/models/*/unload", Call::unload},
    {"/metrics", Call::metrics},
});

std::optional<Route> match(const Pattern& pattern, std::string_view path) {
  std::string_view model;
  std::string_view version;
  for (const char wanted : pattern.path) {
    const bool is_blank = wanted == '*' || wanted == '#';
    const std::string_view taken = path.substr(0, is_blank ? path.find('/') : 1);
    if (taken.empty() || (!is_blank && taken[0] != wanted)) return std::nullopt;
    if (is_blank) (wanted == '*' ? model : version) = taken;
    path.remove_prefix(taken.size());
  }
  if (!path.empty() && path != "/") return std::nullopt;
  return Route{pattern.call, percent_decoded(model), percent_decoded(version)};
}

/// Clients send nothing where the specification has an empty object.
google::protobuf::Struct object_from(std::string_view body) {
  google::protobuf::Struct object;
  if (body.empty()) return object;
  const auto status = google::protobuf::util::JsonStringToMessage(std::string(body), &object);
  if (!status.ok()) refuse(Status::bad_request, "the body must be empty or a JSON object");
  return object;
}

inference::IndexRequest index_request(std::string_view body) {
  inference::IndexRequest request;
  request.set_ready((*object_from(body).mutable_fields())["ready"].bool_value());
  return request;
}

inference::LoadRequest load_request(const Route& route, std::string_view body) {
  inference::LoadRequest request;
  request.set_model_name(route.model);
  google::protobuf::Struct object = object_from(body);
  for (const auto& [key, value] :
       (*object.mutable_fields())["parameters"].struct_value().fields()) {
    inference::LoadRequest::Parameter& parameter = (*request.mutable_parameters())[key];
    if (value.has_string_value()) parameter.set_string_param(value.string_value());
  }
  return request;
}

/// Only the status counts, and "no" is 400.
Response verdict(bool holds) { return {.status = holds ? 200 : 400, .media_type = "text/plain"}; }

Response look_up(const Service& service, const Route& route, std::string_view body) {
  inference::ModelChoice choice;
  choice.set_name(route.model);
  choice.set_version(route.version);
  switch (route.call) {
    case Call::live: return verdict(true);
    case Call::ready: return verdict(!service.gate.is_draining);
    case Call::model_ready: return verdict(is_model_ready(service, choice));
    case Call::server_metadata: return json_response(server_metadata());
    case Call::model_metadata: return json_response(model_metadata(service, choice));
    case Call::config:
      return json_response(*service.repository.find(route.model, route.version)->config);
    case Call::statistics: return json_response(model_statistics(service, choice));
    case Call::index:
      return json_response(repository_index(service, index_request(body)), "models");
    default: return {.media_type = metrics_media_type, .text = metrics_text(service)};
  }
}

}  // namespace

Route find_route(std::string_view target) {
  const std::string_view path = path_of(target);
  for (const Pattern& pattern : patterns) {
    if (std::optional<Route> route = match(pattern, path)) return *std::move(route);
  }
  refuse_path(path);
}

void answer_control(Service& service, const Route& route, std::string_view body,
                    const std::function<void(Response)>& respond) {
  if (route.call != Call::load && route.call != Call::unload) {
    return respond(look_up(service, route, body));
  }
  const auto change = route.call == Call::load ? load_model : unload_model;
  change(service, load_request(route, body), [respond](const std::optional<Failure>& failure) {
    respond(failure ? response_to(*failure) : verdict(true));
  });
}

}  // namespace keener::serve
