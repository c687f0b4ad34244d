// The Open Inference Protocol over HTTP and gRPC, with metrics.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "serve/settings.h"

namespace keener::serve {

class Server {
 public:
  /// Loads and warms the models, and only then listens. Throws if it has nothing to serve.
  /// `is_interrupted` is asked meanwhile; true makes it throw a cancelled Error.
  Server(Settings settings, const std::function<bool()>& is_interrupted);
  /// Drops whatever work is left.
  ~Server();

  [[nodiscard]] const Ports& ports() const;
  [[nodiscard]] std::vector<std::string> served_models() const;

  /// Starts to load what has changed on disk.
  void rescan();

  /// Refuses new work, and waits for the rest to be answered, for the drain timeout, or until
  /// `is_interrupted`. False if some is left.
  bool drain(const std::function<bool()>& is_interrupted);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace keener::serve
