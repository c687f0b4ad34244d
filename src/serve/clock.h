#pragma once

#include <chrono>

namespace keener::serve {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;

inline constexpr Time never = Time::max();

/// Longer waits are cut to this, so that no sum of times overflows.
inline constexpr std::chrono::hours longest_wait{24 * 365};

inline Duration from_seconds(double seconds) {
  const std::chrono::duration<double> given(seconds);
  return given < longest_wait ? std::chrono::round<Duration>(given) : longest_wait;
}

inline Duration from_microseconds(std::uint64_t count) {
  return from_seconds(static_cast<double>(count) * 1e-6);
}

inline double in_milliseconds(Duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

inline double in_microseconds(Duration duration) { return in_milliseconds(duration) * 1e3; }

}  // namespace keener::serve
