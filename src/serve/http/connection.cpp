#include "serve/http/connection.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/string.hpp>
#include <utility>

#include "serve/inflate.h"

namespace keener::serve {
namespace {

// NOLINTNEXTLINE(*-reference-coroutine-parameters): its caller awaits it.
asio::awaitable<void> as_coroutine(const std::function<void()>& work) { co_return work(); }

}  // namespace

bool is_compressed(const Head& head) {
  const auto is = [&](const char* name) {
    return boost::beast::iequals(head.content_encoding, name);
  };
  if (is("") || is("identity")) return false;
  if (is("gzip") || is("deflate")) return true;
  refuse(Status::bad_request, "Content-Encoding must be gzip or deflate, and not {}",
         mention(head.content_encoding));
}

Connection::Connection(Arrival arrival)
    : gate_(arrival.gate),
      helpers_(arrival.helpers),
      channel_(std::move(arrival.socket), arrival.tls, gate_.settings),
      response_came_(channel_.socket().get_executor(), never) {}

asio::awaitable<void> Connection::serve() {
  co_await channel_.shake_hands();
  std::optional<Response> last_words;
  try {
    while (true) {
      const std::optional<Head> head = co_await channel_.read_head();
      if (!head) co_return;
      const bool goes_on = co_await exchange(*head);
      if (!goes_on) break;
    }
  } catch (const Garbled& garbled) {
    last_words = error_response(garbled.status, garbled.what());
  }
  if (last_words) co_await channel_.write(*last_words, /*keeps_alive=*/false);
  co_await channel_.linger();
}

asio::awaitable<bool> Connection::exchange(const Head& head) {
  bool keeps_alive = false;
  {
    Charge charge(gate_.memory);
    Response response;
    try {
      response = co_await answer(head, charge);
    } catch (const boost::system::system_error&) {
      give_up({Status::cancelled, "the client has left"});
      throw;
    } catch (const Garbled& garbled) {
      give_up({Status::bad_request, garbled.what()});
      throw;
    } catch (const std::exception&) {
      const Failure failure = Failure::from_current_exception();
      give_up(failure);
      response = response_to(failure);
    }
    charge.add_spent(response.body_bytes());
    keeps_alive = head.keeps_alive && channel_.can_skip_body() && !gate_.is_draining;
    // Before the rest of a refused body: a client that listens learns of it at once.
    co_await channel_.write(response, keeps_alive, /*has_body=*/head.method != "HEAD");
  }
  if (keeps_alive) co_await channel_.skip_body();
  co_return keeps_alive;
}

asio::awaitable<std::string> Connection::read_whole(const Head& head, std::size_t most_bytes,
                                                    Charge& charge) {
  if (head.body_length > most_bytes) {
    refuse(Status::too_large, "the body is over the limit of {} bytes", most_bytes);
  }
  const bool must_inflate = is_compressed(head);
  std::string body;
  // Not with ?:, whose temporaries g++ 12 destroys twice under co_await.
  if (head.body_length) {
    body = co_await channel_.read_text(*head.body_length, charge);
  } else {
    body = co_await channel_.read_chunks(most_bytes, charge);
  }
  const std::function<void()> inflate = [&] {
    body = inflated(body, most_bytes);
    charge.add(body.size());
  };
  if (must_inflate) co_await off_thread_if(true, inflate);
  co_return body;
}

asio::awaitable<void> Connection::off_thread_if(bool is_long, const std::function<void()>& work) {
  if (!is_long) co_return work();
  co_await asio::co_spawn(helpers_, as_coroutine(work), asio::use_awaitable);
}

std::function<void(Response)> Connection::responder() {
  // The connection waits for the call, and so is there for it.
  return [this, executor = response_came_.get_executor()](Response response) {
    asio::dispatch(executor, [this, came = std::move(response)]() mutable {
      response_ = std::move(came);
      response_came_.cancel();
    });
  };
}

asio::awaitable<Response> Connection::await_response() {
  if (!response_) {
    channel_.stop_the_clock();
    is_awaiting_ = true;
    boost::system::error_code cancelled;
    co_await response_came_.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
    is_awaiting_ = false;
    channel_.socket().cancel(cancelled);  // NOLINT(*-unused-return-value)
  }
  co_return *std::exchange(response_, std::nullopt);
}

void Connection::inspect(Time now) {
  if (channel_.has_stalled(now)) channel_.close();
}

void Connection::abort() { channel_.close(); }

}  // namespace keener::serve
