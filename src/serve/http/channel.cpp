#include "serve/http/channel.h"

#include <poll.h>
#include <sys/syscall.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/basic_parser.hpp>

namespace keener::serve {

namespace http = boost::beast::http;
using asio::awaitable;
using asio::use_awaitable;
using boost::system::error_code;

namespace {

/// By default, Asio would write 64 KiB at a time.
std::size_t all_at_once(const error_code& error, std::size_t /*sent*/) {
  return error ? 0 : SIZE_MAX;
}

[[noreturn]] void refuse_long_header() {
  throw Garbled(431, fmt::format("the header is over the limit of {} bytes", max_header_bytes));
}

}  // namespace

/// Keeps only the fields that matter here. Only a chunked body passes through it.
struct Channel::Parser : http::basic_parser<true> {
  using Text = boost::beast::string_view;

  void on_request_impl(http::verb /*verb*/, Text method, Text target, int /*version*/,
                       error_code& /*error*/) override {
    head.method = method;
    head.target = target;
  }

  void on_field_impl(http::field field, Text name, Text value, error_code& error) override {
    if (is_header_done()) return;  // A trailer has no say.
    if (field == http::field::authorization) head.authorization = value;
    if (field == http::field::content_encoding) head.content_encoding = value;
    if (field == http::field::origin) head.has_origin = true;
    if (field == http::field::expect)
      expects_invitation = boost::beast::iequals(value, "100-continue");
    if (field == http::field::transfer_encoding && !boost::beast::iequals(value, "chunked")) {
      error = http::error::bad_transfer_encoding;
    }
    if (boost::beast::iequals(name, "Inference-Header-Content-Length")) head.json_length = value;
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*rest*/, Text piece,
                                 error_code& /*error*/) override {
    chunks.append(piece);
    return piece.size();
  }

  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, error_code&) override {}
  void on_header_impl(error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, error_code&) override {}
  std::size_t on_body_impl(Text piece, error_code& /*error*/) override { return piece.size(); }
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, error_code&) override {}
  void on_finish_impl(error_code& /*error*/) override {}

  Head head;
  bool expects_invitation = false;
  std::string chunks;
};

Channel::Channel(asio::ip::tcp::socket socket, asio::ssl::context* tls,
                 const GateSettings& settings)
    : settings_(settings), socket_(std::move(socket)), idle_since_(Clock::now()) {
  error_code ignored;  // A peer that has gone already shows at the first read.
  socket_.set_option(asio::ip::tcp::no_delay(true), ignored);  // NOLINT(*-unused-return-value)
  socket_.non_blocking(true, ignored);                         // NOLINT(*-unused-return-value)
  if (tls != nullptr) tls_.emplace(socket_, *tls);
  start_the_clock();
}

Channel::~Channel() = default;

awaitable<std::size_t> Channel::receive(std::span<char> target) {
  const auto buffer = asio::buffer(target.data(), target.size());
  return tls_ ? tls_->async_read_some(buffer, use_awaitable)
              : socket_.async_read_some(buffer, use_awaitable);
}

awaitable<void> Channel::send(std::span<const asio::const_buffer> pieces) {
  if (tls_) {
    co_await asio::async_write(*tls_, pieces, use_awaitable);
  } else {
    co_await asio::async_write(socket_, pieces, &all_at_once, use_awaitable);
  }
}

awaitable<void> Channel::shake_hands() {
  if (tls_) co_await tls_->async_handshake(asio::ssl::stream_base::server, use_awaitable);
}

awaitable<void> Channel::fill_buffer() {
  const std::size_t kept = buffered_.size();
  if (kept == buffer_.size()) refuse_long_header();
  if (kept > 0) std::memmove(buffer_.data(), buffered_.data(), kept);
  const std::size_t count = co_await receive(std::span(buffer_).subspan(kept));
  buffered_ = {buffer_.data(), kept + count};
}

bool Channel::parse_buffered() {
  if (buffered_.empty()) return false;
  error_code error;
  buffered_.remove_prefix(parser_->put(asio::buffer(buffered_), error));
  if (!error || error == http::error::need_more) return !error;
  if (error == http::error::header_limit) refuse_long_header();
  if (error == http::error::body_limit) {
    throw Garbled(413, fmt::format("the body is over the limit of {} bytes, which --max-body sets",
                                   settings_.max_body_bytes));
  }
  throw Garbled(400, "the request is not HTTP/1.1: " + error.message());
}

awaitable<std::optional<Head>> Channel::read_head() {
  if (buffered_.empty()) {
    // A client that has been served may keep its connection, until another needs the place.
    if (!idle_since_) {
      idle_since_ = Clock::now();
      stop_the_clock();
    }
    error_code error;
    auto either_way = asio::redirect_error(use_awaitable, error);
    std::size_t count = 0;
    if (tls_) {
      count = co_await tls_->async_read_some(asio::buffer(buffer_), either_way);
    } else {
      count = co_await socket_.async_read_some(asio::buffer(buffer_), either_way);
    }
    if (error) co_return std::nullopt;
    buffered_ = {buffer_.data(), count};
  }
  idle_since_.reset();
  start_the_clock();
  unread_ = 0;
  parser_ = std::make_unique<Parser>();
  parser_->head.arrival = Clock::now();
  parser_->header_limit(max_header_bytes);
  parser_->body_limit(settings_.max_body_bytes);
  while (!parser_->is_header_done()) {
    if (!parse_buffered()) co_await fill_buffer();
  }
  Head& head = parser_->head;
  head.keeps_alive = parser_->keep_alive();
  if (!parser_->chunked()) head.body_length = unread_ = parser_->content_length().value_or(0);
  client_awaits_invitation_ = parser_->expects_invitation && !parser_->is_done();
  co_return std::move(head);
}

awaitable<void> Channel::invite_body() {
  client_awaits_invitation_ = false;
  const asio::const_buffer line = asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n"));
  co_await send({&line, 1});
}

awaitable<void> Channel::read_body(std::span<char> target, ByteBudget::Charge& charge) {
  if (client_awaits_invitation_) co_await invite_body();
  std::size_t count = buffered_.copy(target.data(), target.size());
  buffered_.remove_prefix(count);
  while (true) {
    unread_ -= count;
    charge.add(count);
    target = target.subspan(count);
    if (target.empty()) break;
    count = co_await receive(target);
  }
}

awaitable<std::string> Channel::read_text(std::size_t length, ByteBudget::Charge& charge) {
  // A string clears its memory as it grows, which must not run far ahead of what has come.
  constexpr std::size_t step = 256 << 10;
  std::string text;
  text.reserve(length);
  while (text.size() < length) {
    const std::size_t done = text.size();
    text.resize(std::min(done + step, length));
    co_await read_body(std::span(text).subspan(done), charge);
  }
  co_return text;
}

awaitable<std::string> Channel::read_chunks(std::size_t most_bytes, ByteBudget::Charge& charge) {
  if (client_awaits_invitation_) co_await invite_body();
  while (!parser_->is_done()) {
    const std::size_t before = parser_->chunks.size();
    if (!parse_buffered()) co_await fill_buffer();
    charge.add(parser_->chunks.size() - before);
    if (parser_->chunks.size() > most_bytes) {
      throw Garbled(413, fmt::format("the body is over the limit of {} bytes", most_bytes));
    }
  }
  co_return std::move(parser_->chunks);
}

bool Channel::can_skip_body() const {
  return !client_awaits_invitation_ && (!parser_->chunked() || parser_->is_done());
}

awaitable<void> Channel::skip_body() {
  const std::size_t buffered = std::min<std::uint64_t>(unread_, buffered_.size());
  buffered_.remove_prefix(buffered);
  unread_ -= buffered;
  while (unread_ > 0) {
    if (tls_) {
      unread_ -= co_await receive(std::span(buffer_).first(std::min(unread_, buffer_.size())));
      continue;
    }
    // TCP drops these bytes without copying them, so a refusal costs little however large the
    // request. The pointer is never written to.
    const ssize_t count = syscall(SYS_recvfrom, socket_.native_handle(), nullptr, unread_,
                                  MSG_TRUNC | MSG_DONTWAIT, nullptr, nullptr);
    if (count > 0) {
      unread_ -= count;
    } else {
      unread_ -= co_await receive(std::span(buffer_).first(1));  // waits, or throws
    }
  }
}

awaitable<void> Channel::write(const Response& response, bool keeps_alive, bool has_body) {
  // The rest of an unread body gets no more time, unless the server's work has stopped the clock.
  if (unread_ == 0 || patience_ends_ == never) start_the_clock();
  const std::string head = response.head(keeps_alive);
  std::vector<asio::const_buffer> pieces{asio::buffer(head), asio::buffer(response.text)};
  for (const Tensor& tensor : response.tensors)
    pieces.emplace_back(tensor.data(), tensor.byte_size());
  co_await send(std::span(pieces).first(has_body ? pieces.size() : 1));
}

awaitable<void> Channel::linger() {
  constexpr std::chrono::seconds longest{5};
  idle_since_ = Clock::now();
  patience_ends_ = *idle_since_ + std::min<Duration>(longest, settings_.client_timeout);
  error_code error;
  auto either_way = asio::redirect_error(use_awaitable, error);
  if (tls_) co_await tls_->async_shutdown(either_way);
  socket_.shutdown(asio::socket_base::shutdown_send, error);  // NOLINT(*-unused-return-value)
  while (!error) co_await socket_.async_read_some(asio::buffer(buffer_), either_way);
}

bool Channel::has_hung_up() {
  pollfd watch{.fd = socket_.native_handle(), .events = POLLRDHUP};
  return !socket_.is_open() || poll(&watch, 1, 0) > 0;
}

void Channel::close() {
  error_code ignored;
  socket_.close(ignored);  // NOLINT(*-unused-return-value)
}

}  // namespace keener::serve
