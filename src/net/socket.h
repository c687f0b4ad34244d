// Sockets whose every wait has an end.
#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "net/address.h"

namespace keener::net {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// When to stop waiting. The default is never.
struct Patience {
  /// How often `is_abandoned` is asked.
  static constexpr std::chrono::milliseconds tick{100};

  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  std::function<bool()> is_abandoned;

  [[nodiscard]] bool has_run_out() const {
    return std::chrono::steady_clock::now() >= deadline || (is_abandoned && is_abandoned());
  }
};

/// A stream that has ended, failed or outlasted the patience makes these return false or 0.
bool send_all(const Descriptor& socket, std::string_view bytes, const Patience& patience);
bool receive_all(const Descriptor& socket, std::span<char> bytes, const Patience& patience);
std::size_t receive_some(const Descriptor& socket, std::span<char> bytes, const Patience& patience);

/// Throws, with the cause and the remedy.
Descriptor connect_to(const Address& address, int port, const Patience& patience);

/// What the errno of a failed bind or listen means. `flag` is the one that chooses the port.
std::string listening_problem(int error, std::string_view flag);
/// For after gRPC has failed to, and kept the reason to itself.
std::string why_cannot_listen(const Address& address, int port, std::string_view flag);

}  // namespace keener::net
