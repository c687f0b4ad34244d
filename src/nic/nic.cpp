#include "nic/nic.h"

#include <boost/asio/post.hpp>

#include "devices/cpu/machine.h"
#include "nic/routes.h"
#include "serve/http/connection.h"
#include "serve/http/http_server.h"
#include "serve/http/url.h"

namespace keener::nic {
namespace {

namespace asio = serve::asio;
using serve::Head;
using serve::Response;

class CardConnection : public serve::Connection {
 public:
  CardConnection(serve::Arrival arrival, vta::Card& card, asio::thread_pool& cores,
                 asio::thread_pool& logic)
      : Connection(std::move(arrival)), card_(card), cores_(cores), logic_(logic) {}

 private:
  asio::awaitable<Response> answer(const Head& head, Charge& charge) override {
    gate().authenticate(head.authorization);
    // Any page that the operator opens can make the browser post to a port on this machine.
    if (head.has_origin) refuse(serve::Status::forbidden, "a web page may not use the card");
    const std::string_view path = serve::path_of(head.target);
    const Query query(head.target);
    constexpr std::string_view memory = "/memory/";
    if (path.starts_with(memory)) {
      const int64_t address = read_count("the address", path.substr(memory.size()));
      if (head.method == "GET") co_return get_memory(address, query, charge);
      if (head.method != "PUT") co_return serve::wrong_method("GET, PUT");
      query.require_all_taken();
      co_return co_await put_memory(address, head, charge);
    }
    if (path == "/device") {
      if (head.method == "GET") {
        start(logic_, [this, query] { return describe(card_, query); });
      } else if (head.method == "POST") {
        start(cores_, [this, query] { return run_program(card_, query); });
      } else {
        co_return serve::wrong_method("GET, POST");
      }
    } else if (path == "/processing_logic") {
      if (head.method != "POST") co_return serve::wrong_method("POST");
      start(logic_, [this, query] { return run_processing_logic(card_, query); });
    } else {
      serve::refuse_path(path);
    }
    co_return co_await await_response();
  }

  Response get_memory(int64_t address, Query query, const Charge& charge) const {
    const int64_t bytes = query.count("size");
    query.require_all_taken();
    std::ignore = card_.memory(address, bytes);
    const std::size_t limit = gate().settings.max_body_bytes;
    if (std::cmp_greater(bytes, limit)) {
      refuse(serve::Status::too_large, "size is over the limit of {} bytes, which --max-body sets",
             limit);
    }
    charge.require_room(bytes);
    return download(card_, address, bytes);
  }

  /// The memory changes only once the whole body has come.
  asio::awaitable<Response> put_memory(int64_t address, const Head& head, Charge& charge) {
    if (!is_compressed(head)) {
      std::ignore = card_.memory(address, static_cast<int64_t>(head.body_length.value_or(0)));
    }
    const std::string body = co_await read_whole(head, gate().settings.max_body_bytes, charge);
    co_return upload(card_, address, body);
  }

  /// A pool takes its work in the order of arrival.
  void start(asio::thread_pool& pool, std::function<Response()> work) {
    asio::post(pool, [work = std::move(work), respond = responder()] {
      Response response;
      try {
        response = work();
      } catch (const std::exception&) {
        response = response_to(serve::Failure::from_current_exception());
      }
      respond(std::move(response));
    });
  }

  vta::Card& card_;
  asio::thread_pool& cores_;
  asio::thread_pool& logic_;
};

}  // namespace

struct Nic::Parts {
  Parts(const vta::CardSettings& card_settings, serve::GateSettings gate_settings, int given_port)
      : settings(std::move(gate_settings)),
        gate(settings),
        port(given_port),
        card(card_settings, *cpu::Machine::detect(1).kernels),
        cores(card_settings.cores),
        http(gate, {{port, "--port", [this](serve::Arrival& arrival) { return admit(arrival); }}},
             1) {}

  /// First, since connections wait for their programs.
  ~Parts() { card.shut_down(); }

  std::shared_ptr<serve::Connection> admit(serve::Arrival& arrival) {
    return std::make_shared<CardConnection>(std::move(arrival), card, cores, logic);
  }

  serve::GateSettings settings;
  serve::Gate gate;
  int port;
  vta::Card card;
  asio::thread_pool cores;
  asio::thread_pool logic{1};
  serve::HttpServer http;
};

Nic::Nic(const vta::CardSettings& card, serve::GateSettings gate, int port)
    : parts_(std::make_unique<Parts>(card, std::move(gate), port)) {
  parts_->http.start();
}

Nic::~Nic() = default;

int Nic::port() const { return parts_->port; }

}  // namespace keener::nic
