#include "serve/http/inference_connection.h"

#include <charconv>

#include "serve/http/connection.h"
#include "serve/http/json_request.h"
#include "serve/http/routes.h"
#include "serve/inference.h"
#include "serve/request_check.h"

namespace keener::serve {
namespace {

/// JSON up to this is parsed in about the time that it takes to hand it to another thread.
constexpr std::size_t short_body = 16 << 10;

std::optional<std::size_t> json_bytes_of(const Head& head) {
  if (!head.json_length) return std::nullopt;
  const std::string_view text = *head.json_length;
  std::size_t length = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), length);
  if (error == std::errc() && end == text.end()) return length;
  refuse(Status::bad_request, "Inference-Header-Content-Length must be a whole number");
}

void require_json_within(std::size_t json_bytes, std::size_t body_bytes) {
  if (json_bytes <= body_bytes) return;
  refuse(Status::bad_request, "Inference-Header-Content-Length is {}, but the body has {} bytes",
         json_bytes, body_bytes);
}

Request request_of(std::optional<std::string_view> json, std::size_t binary_bytes,
                   const Signature& signature) {
  Request request = json ? decode_json_request(*json) : raw_request(binary_bytes, signature);
  require_binary_total(request.inputs, binary_bytes);
  return request;
}

/// Nothing if the header says that the body is one bare tensor.
std::optional<std::string_view> json_in(std::string_view body, std::optional<std::size_t> length) {
  if (length == 0) return std::nullopt;
  return body.substr(0, length.value_or(body.size()));
}

class InferenceConnection : public Connection {
 public:
  InferenceConnection(Arrival arrival, Service& service, bool serves_only_metrics)
      : Connection(std::move(arrival)),
        service_(service),
        serves_only_metrics_(serves_only_metrics) {}

  void inspect(Time now) override;
  void abort() override;

 private:
  asio::awaitable<Response> answer(const Head& head, Charge& charge) override;
  void give_up(const Failure& failure) override;

  asio::awaitable<Response> infer(const Head& head, Charge& charge);
  asio::awaitable<void> read_in_place(const Head& head, std::size_t json_bytes, Charge& charge);
  asio::awaitable<void> read_and_decode(const Head& head, std::optional<std::size_t> json_bytes,
                                        Charge& charge);
  void watch_for_departure();

  Service& service_;
  bool serves_only_metrics_;
  std::shared_ptr<Inference> inference_;
};

asio::awaitable<Response> InferenceConnection::answer(const Head& head, Charge& charge) {
  const Route route = find_route(head.target);
  if (serves_only_metrics_ != (route.call == Route::Call::metrics)) {
    refuse(Status::not_found, "metrics have a port of their own, which serves nothing else");
  }
  if (!route.is_public()) service_.gate.authenticate(head.authorization);
  if (route.is_post() ? head.method != "POST" : head.method != "GET" && head.method != "HEAD") {
    co_return wrong_method(route.is_post() ? "POST" : "GET, HEAD");
  }

  if (route.call == Route::Call::infer) {
    inference_ = std::make_shared<Inference>(service_, route.model, route.version, head.arrival);
    if (service_.gate.is_draining) throw Failure(Refusal::draining);
    co_return co_await infer(head, charge);
  }
  if (route.is_post() && route.call != Route::Call::index && head.has_origin) {
    // Any page that the operator opens can make the browser post to a port on this machine.
    refuse(Status::forbidden, "a web page may not load or unload models");
  }
  std::string body;
  if (route.is_post()) body = co_await read_whole(head, max_control_bytes, charge);
  answer_control(service_, route, body, responder());
  co_return co_await await_response();
}

asio::awaitable<Response> InferenceConnection::infer(const Head& head, Charge& charge) {
  const std::optional<std::size_t> json_bytes = json_bytes_of(head);
  charge.require_room(head.body_length.value_or(0));
  if (head.body_length && !is_compressed(head)) {
    co_await read_in_place(head, json_bytes.value_or(*head.body_length), charge);
  } else {
    co_await read_and_decode(head, json_bytes, charge);
  }

  const auto encoded = std::make_shared<Response>();
  inference_->submit({[encoded](const Reply& reply) { *encoded = response_to(reply); },
                      [encoded, respond = responder()](const std::optional<Failure>& failure) {
                        respond(failure ? response_to(*failure) : std::move(*encoded));
                      }});
  if (!has_response()) watch_for_departure();
  Response response = co_await await_response();
  inference_.reset();
  co_return response;
}

asio::awaitable<void> InferenceConnection::read_in_place(const Head& head, std::size_t json_bytes,
                                                         Charge& charge) {
  require_json_within(json_bytes, *head.body_length);
  const std::size_t binary_bytes = *head.body_length - json_bytes;
  const std::string json = co_await channel().read_text(json_bytes, charge);
  const std::function<void()> decode = [&] {
    inference_->accept(
        request_of(json_in(json, json_bytes_of(head)), binary_bytes, inference_->signature()));
  };
  co_await off_thread_if(json_bytes > short_body, decode);
  if (binary_bytes > short_body) inference_->check_admission();

  for (Request::Input& input : inference_->request_inputs()) {
    if (!input.binary_bytes) {
      // Two characters can stand for eight bytes.
      charge.add(input.tensor.byte_size());
      continue;
    }
    input.tensor = Tensor(input.type, input.shape);
    const std::span target(static_cast<char*>(input.tensor.data()), *input.binary_bytes);
    co_await channel().read_body(target, charge);
  }
}

asio::awaitable<void> InferenceConnection::read_and_decode(const Head& head,
                                                           std::optional<std::size_t> json_bytes,
                                                           Charge& charge) {
  const std::string body = co_await read_whole(head, service_.settings.max_body_bytes, charge);
  require_json_within(json_bytes.value_or(0), body.size());
  const std::string_view binary = std::string_view(body).substr(json_bytes.value_or(body.size()));
  const std::function<void()> decode = [&] {
    inference_->accept(
        request_of(json_in(body, json_bytes), binary.size(), inference_->signature()));
    take_binary_inputs(binary, inference_->request_inputs());
  };
  co_await off_thread_if(body.size() > short_body, decode);
  for (const Request::Input& input : inference_->request_inputs()) {
    if (!input.binary_bytes) charge.add(input.tensor.byte_size());
  }
}

/// A client that shuts only its sending side looks the same as one that has left. So a run that has
/// begun is left to `inspect`, and a short one gets its answer.
void InferenceConnection::watch_for_departure() {
  const auto look = [this, weak = weak_from_this()](boost::system::error_code error) {
    if (error || weak.expired() || !is_awaiting() || !inference_) return;
    if (channel().has_hung_up()) inference_->abandon(/*even_if_running=*/false);
  };
  channel().socket().async_wait(asio::socket_base::wait_read, look);
}

void InferenceConnection::give_up(const Failure& failure) {
  if (inference_) std::exchange(inference_, nullptr)->give_up(failure);
}

void InferenceConnection::inspect(Time now) {
  Connection::inspect(now);
  if (is_awaiting() && inference_ && inference_->arrival() + sweep_interval < now &&
      channel().has_hung_up()) {
    inference_->abandon(/*even_if_running=*/true);
  }
}

void InferenceConnection::abort() {
  Connection::abort();
  if (is_awaiting() && inference_) inference_->abandon(/*even_if_running=*/true);
}

}  // namespace

std::vector<HttpServer::Door> inference_doors(Service& service, Ports& ports) {
  std::vector<HttpServer::Door> doors;
  const auto add = [&](std::optional<int>& port, const char* flag, bool serves_only_metrics) {
    if (!port) return;
    doors.push_back({*port, flag, [&service, serves_only_metrics](Arrival& arrival) {
                       return std::make_shared<InferenceConnection>(std::move(arrival), service,
                                                                    serves_only_metrics);
                     }});
  };
  add(ports.http, "--http-port", false);
  add(ports.metrics, "--metrics-port", true);
  return doors;
}

}  // namespace keener::serve
