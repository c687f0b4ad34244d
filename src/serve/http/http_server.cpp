#include "serve/http/http_server.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <future>
#include <list>

#include "base/error.h"
#include "net/socket.h"
#include "serve/http/connection.h"
#include "serve/network_thread.h"

namespace keener::serve {
namespace {

using asio::ip::tcp;

asio::ssl::context tls_context(const Tls& tls) {
  asio::ssl::context context(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.use_certificate_chain(asio::buffer(tls.certificates));
  context.use_private_key(asio::buffer(tls.key), asio::ssl::context::pem);
  if (!tls.client_authorities.empty()) {
    context.add_certificate_authority(asio::buffer(tls.client_authorities));
    context.set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
    // Without it, OpenSSL fails every client that tries to resume a session.
    constexpr std::array<unsigned char, 1> session_context{1};
    SSL_CTX_set_session_id_context(context.native_handle(), session_context.data(), 1);
  }
  return context;
}

}  // namespace

class HttpServer::Loop {
 public:
  Loop(Gate& gate, const std::vector<Door>& doors, int helper_threads)
      : gate_(gate), helpers_(helper_threads) {
    if (gate.settings.tls) tls_ = tls_context(*gate.settings.tls);
    for (const Door& door : doors) bind(listeners_.emplace_back(door, tcp::acceptor(io_)));
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): without memory for this, the thread cannot be ended.
  ~Loop() {
    asio::post(io_, [this] {
      is_stopping_ = true;
      for (Listener& listener : listeners_) listener.acceptor.close();
      sweeper_.cancel();
      for (const auto& connection : connections_) connection->abort();
    });
    if (thread_.joinable()) thread_.join();
  }

  void start() {
    for (Listener& listener : listeners_) {
      or_explain(listener.door, [&] { listener.acceptor.listen(); });
      asio::co_spawn(io_, accept_from(listener), asio::detached);
    }
    asio::co_spawn(io_, sweep(), asio::detached);
    thread_ = std::thread([this] {
      become_network_thread("keener-http");
      io_.run();
    });
  }

  bool is_busy() {
    std::promise<bool> result;
    std::future<bool> answer = result.get_future();
    asio::post(io_, [this, result = std::move(result)]() mutable {
      result.set_value(
          std::ranges::any_of(connections_, [](auto& one) { return !one->idle_since(); }));
    });
    return answer.get();
  }

 private:
  struct Listener {
    Door door;
    tcp::acceptor acceptor;
  };

  void or_explain(const Door& door, const auto& work) const {
    try {
      work();
    } catch (const boost::system::system_error& error) {
      fail(ErrorKind::file, "cannot listen on {}: {}", gate_.settings.address.with_port(door.port),
           net::listening_problem(error.code().value(), door.flag));
    }
  }

  void bind(Listener& listener) const {
    tcp::acceptor& acceptor = listener.acceptor;
    const tcp::endpoint endpoint(asio::ip::make_address(gate_.settings.address.text()),
                                 listener.door.port);
    or_explain(listener.door, [&] {
      acceptor.open(endpoint.protocol());
      acceptor.set_option(tcp::acceptor::reuse_address(true));
      acceptor.bind(endpoint);
    });
    listener.door.port = acceptor.local_endpoint().port();
  }

  asio::awaitable<void> accept_from(Listener& listener) {
    asio::steady_timer pause(io_);
    while (!is_stopping_) {
      boost::system::error_code error;
      auto either_way = asio::redirect_error(asio::use_awaitable, error);
      tcp::socket socket = co_await listener.acceptor.async_accept(either_way);
      if (is_stopping_) break;
      if (error) {
        // Such as a lack of file descriptors, which trying again at once would not cure.
        pause.expires_after(std::chrono::milliseconds(10));
        co_await pause.async_wait(either_way);
      } else if (connections_.size() < gate_.settings.max_connections || evict_idlest()) {
        Arrival arrival{std::move(socket), tls_ ? &*tls_ : nullptr, gate_, helpers_};
        adopt(listener.door.admit(arrival));
      } else if (!tls_) {
        turn_away(socket);
      }
    }
  }

  bool evict_idlest() {
    const auto idlest = std::ranges::min_element(
        connections_, {}, [](const auto& one) { return one->idle_since().value_or(never); });
    if (!(*idlest)->idle_since()) return false;
    (*idlest)->abort();
    leaving_.splice(leaving_.end(), connections_, idlest);
    return true;
  }

  static void turn_away(tcp::socket& socket) {
    Response response = error_response(503, "the server has all the connections that it allows");
    response.headers = "Retry-After: 1\r\n";
    const std::string text = response.head(/*keeps_alive=*/false) + response.text;
    send(socket.native_handle(), text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  }

  void adopt(const std::shared_ptr<Connection>& connection) {
    ++gate_.http_connections;
    const auto place = connections_.insert(connections_.end(), connection);
    // Whatever it throws means that the peer has gone.
    asio::co_spawn(io_, connection->serve(), [this, place](const std::exception_ptr& /*error*/) {
      const bool was_evicted = std::ranges::count(leaving_, *place) > 0;
      (was_evicted ? leaving_ : connections_).erase(place);
      --gate_.http_connections;
    });
  }

  /// One timer for all costs a request nothing, whereas its own would take system calls.
  asio::awaitable<void> sweep() {
    while (!is_stopping_) {
      sweeper_.expires_after(sweep_interval);
      co_await sweeper_.async_wait(asio::use_awaitable);
      const Time now = Clock::now();
      for (const auto& connection : connections_) connection->inspect(now);
    }
  }

  Gate& gate_;
  std::optional<asio::ssl::context> tls_;
  asio::io_context io_{1};
  asio::thread_pool helpers_;
  std::list<Listener> listeners_;
  asio::steady_timer sweeper_{io_};
  std::list<std::shared_ptr<Connection>> connections_;
  /// Evicted, and about to end.
  std::list<std::shared_ptr<Connection>> leaving_;
  bool is_stopping_ = false;
  std::thread thread_;
};

HttpServer::HttpServer(Gate& gate, const std::vector<Door>& doors, int helper_threads)
    : loop_(std::make_unique<Loop>(gate, doors, helper_threads)) {}

HttpServer::~HttpServer() = default;

void HttpServer::start() { loop_->start(); }

bool HttpServer::is_busy() { return loop_->is_busy(); }

}  // namespace keener::serve
