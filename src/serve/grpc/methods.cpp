#include "serve/grpc/methods.h"

#include <algorithm>

#include "serve/control.h"
#include "serve/grpc/infer_codec.h"
#include "serve/inflate.h"

namespace keener::serve {
namespace {

using inference::ModelChoice;
using inference::Nothing;

template <typename Message>
Message parsed(std::string_view bytes) {
  Message message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    refuse(Status::bad_request, "the message is not what this method takes");
  }
  return message;
}

template <typename Question, auto look_up>
void ask(Service& service, std::string_view message, const Respond& respond) {
  respond(look_up(service, parsed<Question>(message)).SerializeAsString(), std::nullopt);
}

template <auto change>
void order(Service& service, std::string_view message, const Respond& respond) {
  change(service, parsed<inference::LoadRequest>(message),
         [respond](const std::optional<Failure>& failure) { respond("", failure); });
}

inference::Verdict verdict_of(bool holds) {
  inference::Verdict verdict;
  verdict.set_holds(holds);
  return verdict;
}

auto live(const Service& /*service*/, const Nothing& /*request*/) { return verdict_of(true); }
auto ready(const Service& service, const Nothing& /*request*/) {
  return verdict_of(!service.gate.is_draining);
}
auto model_ready(const Service& service, const ModelChoice& choice) {
  return verdict_of(is_model_ready(service, choice));
}
auto metadata(const Service& /*service*/, const Nothing& /*request*/) { return server_metadata(); }

auto health(const Service& service, const Nothing& /*request*/) {
  inference::HealthReply reply;
  reply.set_status(service.gate.is_draining ? inference::HealthReply::NOT_SERVING
                                            : inference::HealthReply::SERVING);
  return reply;
}

auto model_config(const Service& service, const ModelChoice& choice) {
  inference::ConfigReply reply;
  *reply.mutable_config() = *service.repository.find(choice.name(), choice.version())->config;
  return reply;
}

#define KEENER_PATH(name) "/inference.GRPCInferenceService/" name
constexpr auto methods = std::to_array<Method>({
    {KEENER_PATH("ModelInfer")},
    {.path = KEENER_PATH("ModelStreamInfer"), .is_stream = true},
    {.path = KEENER_PATH("ServerLive"), .control = ask<Nothing, live>, .is_public = true},
    {.path = KEENER_PATH("ServerReady"), .control = ask<Nothing, ready>, .is_public = true},
    {.path = "/grpc.health.v1.Health/Check", .control = ask<Nothing, health>, .is_public = true},
    {KEENER_PATH("ModelReady"), ask<ModelChoice, model_ready>},
    {KEENER_PATH("ServerMetadata"), ask<Nothing, metadata>},
    {KEENER_PATH("ModelMetadata"), ask<ModelChoice, model_metadata>},
    {KEENER_PATH("ModelConfig"), ask<ModelChoice, model_config>},
    {KEENER_PATH("ModelStatistics"), ask<ModelChoice, model_statistics>},
    {KEENER_PATH("RepositoryIndex"), ask<inference::IndexRequest, repository_index>},
    {KEENER_PATH("RepositoryModelLoad"), order<load_model>},
    {KEENER_PATH("RepositoryModelUnload"), order<unload_model>},
});
#undef KEENER_PATH

/// Throws before there is an Inference to count the failure, and otherwise only after counting it.
std::shared_ptr<Inference> start_inference(Service& service, std::string_view message,
                                           const CallTimes& times, const Respond& respond) {
  const InferAddress address = address_of(message);
  auto inference =
      std::make_shared<Inference>(service, address.model, address.version, times.arrival);
  try {
    if (service.gate.is_draining) throw Failure(Refusal::draining);
    const auto charge = std::make_shared<ByteBudget::Charge>(service.gate.memory);
    charge->require_room(message.size());
    inference->accept(decode_infer_request(message), times.give_up_at);
    for (const Request::Input& input : inference->request_inputs()) charge->add(input.byte_size());
    const auto encoded = std::make_shared<std::string>();
    inference->submit({[encoded](const Reply& reply) { *encoded = encode_infer_response(reply); },
                       [encoded, charge, respond](const std::optional<Failure>& failure) {
                         respond(std::move(*encoded), failure);
                       }});
  } catch (const std::exception&) {
    inference->give_up(Failure::from_current_exception());
    throw;
  }
  return inference;
}

/// A stream goes on after a failure, which it gets as a message.
Respond within_stream(const Respond& respond, std::string_view id) {
  return [respond, id = std::string(id)](const std::string& message,
                                         const std::optional<Failure>& failure) {
    respond(failure ? encode_stream_error(failure->what(), id) : encode_stream_response(message),
            std::nullopt);
  };
}

}  // namespace

const Method& find_method(std::string_view path) {
  const auto found = std::ranges::find(methods, path, &Method::path);
  if (found != methods.end()) return *found;
  refuse(Status::unsupported, "Keener does not have the method {}", mention(path));
}

std::shared_ptr<Inference> answer(Service& service, const Method& method, std::string_view message,
                                  const CallTimes& times, const Respond& respond) {
  Respond finish = respond;
  try {
    const std::size_t limit =
        method.control != nullptr ? max_control_bytes : service.settings.max_body_bytes;
    // gRPC would unpack a message whole before it looked at the size, so that is left to us. It
    // does not say which are packed, but no request here starts as gzip or zlib does.
    const bool is_packed = message.starts_with('\x1f') || message.starts_with('\x78');
    const std::string unpacked = is_packed ? inflated(message, limit) : "";
    if (is_packed) message = unpacked;
    if (message.size() > limit) {
      refuse(Status::too_large, "the message is over the limit of {} bytes", limit);
    }
    if (method.control != nullptr) {
      method.control(service, message, respond);
      return nullptr;
    }
    if (method.is_stream) finish = within_stream(respond, address_of(message).id);
    return start_inference(service, message, times, finish);
  } catch (const std::exception&) {
    finish("", Failure::from_current_exception());
    return nullptr;
  }
}

}  // namespace keener::serve
