// What the operator chooses, and the limits that are fixed, which docs/serving.md states.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "keener/session.h"
#include "net/address.h"
#include "serve/clock.h"

namespace keener::serve {

inline constexpr std::size_t max_header_bytes = 16 << 10;
/// For every call but an inference.
inline constexpr std::size_t max_control_bytes = 1 << 20;
/// A tensor of the highest rank, as nested arrays, and the objects around it.
inline constexpr std::size_t max_json_depth = 40;
/// For each of a request's inputs, outputs and parameters.
inline constexpr std::size_t max_list_length = 4096;
/// How long a server that is stopping waits for the requests under way.
inline constexpr std::chrono::seconds drain_timeout{30};
/// How often the listeners look for clients that have stalled or left.
inline constexpr std::chrono::milliseconds sweep_interval{200};

/// PEM texts.
struct Tls {
  std::string certificates;
  std::string key;
  /// If there are any, clients need a certificate that one of these has signed.
  std::string client_authorities;
};

/// Any thread may call it. The line may hold text from files.
using Log = std::function<void(const std::string& line)>;

/// Nothing leaves a protocol off, and 0 picks a free port.
struct Ports {
  std::optional<int> http = 8000;
  std::optional<int> grpc = 8001;
  std::optional<int> metrics = 8002;
};

/// Who may call, and how much they may send.
struct GateSettings {
  net::Address address = net::Address::parse("127.0.0.1");
  std::optional<Tls> tls;
  /// If it is not empty, every call but a health check must bear it.
  std::string token;

  /// For the bodies of all requests and replies under way.
  std::size_t max_queue_bytes = std::size_t{512} << 20;
  std::size_t max_body_bytes = std::size_t{64} << 20;
  std::size_t max_connections = 1024;
  /// To send a request, and again to take its reply.
  Duration client_timeout = std::chrono::seconds(30);
};

struct Settings : GateSettings {
  /// A model's file, or a repository's folder.
  std::filesystem::path models;
  /// `threads` is for all the models together.
  Options options;
  bool allows_loading = false;
  /// How often to look for changed files.
  std::optional<Duration> poll;

  Ports ports;

  /// For requests that have no timeout of their own.
  std::optional<Duration> deadline;
  std::size_t max_queue = 1024;

  Log log = [](const std::string& /*line*/) {};
};

}  // namespace keener::serve
