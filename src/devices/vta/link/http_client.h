// HTTP through libcurl, which is loaded at first use: a program that names no card goes without it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/mutex.h"

namespace keener::vta {

/// Thread-safe. It keeps a connection for each call that is under way at once. Its credentials are
/// KEENER_VTA_TOKEN, and the files that KEENER_VTA_CA and KEENER_VTA_CERT name.
class HttpClient {
 public:
  struct Request {
    const char* method;
    std::string url;
    std::span<const std::uint8_t> body;
    /// A longer answer is an error.
    std::size_t most_answer_bytes = 0;
  };

  struct Answer {
    long status = 0;
    std::string body;
  };

  HttpClient();

  /// Throws unless there is an answer, of whatever status.
  Answer call(const Request& request);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Handle take_handle();

  std::shared_ptr<void> headers_;
  Mutex mutex_;
  std::vector<Handle> idle_;
};

}  // namespace keener::vta
