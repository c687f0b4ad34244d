// HTTP/1.1 on one socket, with or without TLS: heads, bodies, and a time limit on each.
#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <span>

#include "serve/byte_budget.h"
#include "serve/http/response.h"
#include "serve/settings.h"

namespace keener::serve {

namespace asio = boost::asio;

/// The bytes on the wire break HTTP itself or a limit, so the connection ends after the answer.
struct Garbled : std::runtime_error {
  Garbled(int http_status, const std::string& message)
      : runtime_error(message), status(http_status) {}
  int status;
};

struct Head {
  std::string method;
  std::string target;
  std::string authorization;
  std::string content_encoding;
  /// Inference-Header-Content-Length.
  std::optional<std::string> json_length;
  /// Nothing if the body is chunked.
  std::optional<std::uint64_t> body_length;
  /// A web page has made the browser send it.
  bool has_origin = false;
  bool keeps_alive = false;
  /// When its first byte was read.
  Time arrival;
};

/// Its coroutines throw boost::system::system_error when the peer has gone.
class Channel {
 public:
  Channel(asio::ip::tcp::socket socket, asio::ssl::context* tls, const GateSettings& settings);
  ~Channel();

  asio::awaitable<void> shake_hands();
  /// Nothing if the client has finished.
  asio::awaitable<std::optional<Head>> read_head();

  /// The next bytes of a body whose length is known, straight from the socket. They are charged as
  /// they come, so that a mere claim holds nothing up.
  asio::awaitable<void> read_body(std::span<char> target, ByteBudget::Charge& charge);
  asio::awaitable<std::string> read_text(std::size_t length, ByteBudget::Charge& charge);
  asio::awaitable<std::string> read_chunks(std::size_t most_bytes, ByteBudget::Charge& charge);
  /// Whether `skip_body` can get to the next request.
  [[nodiscard]] bool can_skip_body() const;
  asio::awaitable<void> skip_body();

  /// `response` must outlast it.
  asio::awaitable<void> write(const Response& response, bool keeps_alive, bool has_body = true);
  /// Closing with bytes unread would reset the connection, and the client might lose the answer.
  asio::awaitable<void> linger();

  /// Between two requests, or before the first.
  [[nodiscard]] std::optional<Time> idle_since() const { return idle_since_; }
  [[nodiscard]] bool has_stalled(Time now) const { return now > patience_ends_; }
  [[nodiscard]] bool has_hung_up();
  /// While the server works, the client cannot be slow.
  void stop_the_clock() { patience_ends_ = never; }
  /// Makes whatever waits on it throw.
  void close();

  [[nodiscard]] asio::ip::tcp::socket& socket() { return socket_; }

 private:
  struct Parser;

  asio::awaitable<std::size_t> receive(std::span<char> target);
  asio::awaitable<void> send(std::span<const asio::const_buffer> pieces);
  asio::awaitable<void> fill_buffer();
  asio::awaitable<void> invite_body();
  /// Gives the parser what is buffered. False if it needs more.
  bool parse_buffered();
  void start_the_clock() { patience_ends_ = Clock::now() + settings_.client_timeout; }

  const GateSettings& settings_;
  asio::ip::tcp::socket socket_;
  std::optional<asio::ssl::stream<asio::ip::tcp::socket&>> tls_;
  std::unique_ptr<Parser> parser_;
  std::array<char, max_header_bytes> buffer_;
  /// The part of `buffer_` that has been received and not used.
  std::string_view buffered_;
  /// Of a body whose length is known.
  std::uint64_t unread_ = 0;
  bool client_awaits_invitation_ = false;
  std::optional<Time> idle_since_;
  Time patience_ends_;
};

}  // namespace keener::serve
