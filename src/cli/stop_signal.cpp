#include "cli/stop_signal.h"

#include <atomic>
#include <chrono>
#include <csignal>

namespace keener::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// `timeout` signals its child and then its own group, so one request can arrive twice.
constexpr std::chrono::milliseconds echo_time{100};

constexpr Clock::time_point never{};
std::atomic<Clock::time_point> first_signal = never;
static_assert(decltype(first_signal)::is_always_lock_free);

void on_signal(int number) {
  const Clock::time_point now = Clock::now();
  Clock::time_point first = never;
  if (first_signal.compare_exchange_strong(first, now) || now - first < echo_time) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void note_stop_signals() {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, on_signal);
}

bool stop_was_signalled() { return first_signal.load() != never; }

}  // namespace keener::cli
