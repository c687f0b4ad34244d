// One client's requests, one after the other. A protocol derives from it, and answers them.
#pragma once

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include "serve/gate.h"
#include "serve/http/channel.h"

namespace keener::serve {

struct Arrival {
  asio::ip::tcp::socket socket;
  asio::ssl::context* tls;
  Gate& gate;
  /// For what would hold the network thread up.
  asio::thread_pool& helpers;
};

/// Throws a Failure on an encoding that is not known.
bool is_compressed(const Head& head);

/// Only the network thread calls it.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(Arrival arrival);
  virtual ~Connection() = default;

  asio::awaitable<void> serve();
  /// Ends it if its client has stalled. A protocol may also drop the work of one that has left.
  virtual void inspect(Time now);
  /// Ends it whatever it is doing.
  virtual void abort();

  [[nodiscard]] std::optional<Time> idle_since() const { return channel_.idle_since(); }

 protected:
  using Charge = ByteBudget::Charge;

  /// What it throws becomes the answer, after `give_up`.
  virtual asio::awaitable<Response> answer(const Head& head, Charge& charge) = 0;
  virtual void give_up(const Failure& /*failure*/) {}

  /// Chunked or not, and inflated if need be.
  asio::awaitable<std::string> read_whole(const Head& head, std::size_t most_bytes, Charge& charge);
  asio::awaitable<void> off_thread_if(bool is_long, const std::function<void()>& work);

  /// Any thread may call the result, once.
  std::function<void(Response)> responder();
  asio::awaitable<Response> await_response();
  [[nodiscard]] bool has_response() const { return response_.has_value(); }
  [[nodiscard]] bool is_awaiting() const { return is_awaiting_; }

  [[nodiscard]] Gate& gate() const { return gate_; }
  [[nodiscard]] Channel& channel() { return channel_; }

 private:
  /// False if the connection is to end.
  asio::awaitable<bool> exchange(const Head& head);

  Gate& gate_;
  asio::thread_pool& helpers_;
  Channel channel_;
  bool is_awaiting_ = false;
  std::optional<Response> response_;
  /// Never expires; cancelling it ends the wait for `response_`.
  asio::steady_timer response_came_;
};

}  // namespace keener::serve
