// Ports that speak HTTP, on one thread.
#pragma once

#include <memory>
#include <vector>

#include "serve/gate.h"

namespace keener::serve {

struct Arrival;
class Connection;

class HttpServer {
 public:
  struct Door {
    /// If it is 0, it is set to one that is free.
    int& port;
    /// That which chooses the port, for a message.
    const char* flag;
    std::function<std::shared_ptr<Connection>(Arrival&)> admit;
  };

  /// Takes its ports, or throws. Connections are refused until `start`.
  HttpServer(Gate& gate, const std::vector<Door>& doors, int helper_threads);
  /// Ends the connections that are left, and waits until their work has been dropped.
  ~HttpServer();

  void start();
  /// Whether any request is being read, worked on or answered.
  [[nodiscard]] bool is_busy();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace keener::serve
