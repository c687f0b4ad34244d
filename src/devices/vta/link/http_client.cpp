#include "devices/vta/link/http_client.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/environment.h"
#include "base/error.h"
#include "base/words.h"

namespace keener::vta {
namespace {

constexpr long connect_seconds = 10;
/// A program may wait its turn behind many that run to the cycle limit.
constexpr long call_seconds = 300;

#define KEENER_CURL_FUNCTIONS(EACH) \
  EACH(curl_easy_cleanup)           \
  EACH(curl_easy_getinfo)           \
  EACH(curl_easy_init)              \
  EACH(curl_easy_perform)           \
  EACH(curl_easy_reset)             \
  EACH(curl_easy_setopt)            \
  EACH(curl_easy_strerror)          \
  EACH(curl_global_init)            \
  EACH(curl_slist_append)           \
  EACH(curl_slist_free_all)

struct Curl {
#define KEENER_DECLARE(name) decltype(&::name) name##_;
  KEENER_CURL_FUNCTIONS(KEENER_DECLARE)
#undef KEENER_DECLARE
};

Curl load_curl() {
  void* const library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  const auto find = [&](const char* name) {
    if (void* const function = library != nullptr ? dlsym(library, name) : nullptr) return function;
    fail(ErrorKind::device, "cannot load libcurl ({}); install libcurl4", dlerror());
  };
#define KEENER_FIND(name) reinterpret_cast<decltype(&::name)>(find(#name)),
  const Curl found{KEENER_CURL_FUNCTIONS(KEENER_FIND)};
#undef KEENER_FIND
  found.curl_global_init_(CURL_GLOBAL_DEFAULT);
  return found;
}

const Curl& curl() {
  static const Curl loaded = load_curl();
  return loaded;
}

struct Inbox {
  std::string& body;
  std::size_t most_bytes;
};

std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* target) {
  const auto& [body, most_bytes] = *static_cast<Inbox*>(target);
  if (count > most_bytes - body.size()) return 0;
  body.append(bytes, count);
  return count;
}

}  // namespace

HttpClient::HttpClient() {
  // Without the second, each large body would first cost a round trip.
  std::vector<std::string> lines{"Content-Type: application/octet-stream", "Expect:"};
  if (const char* text = environment_variable("KEENER_VTA_TOKEN")) {
    const std::string_view token = trimmed(text);
    if (!std::ranges::all_of(token, [](char letter) { return letter > ' ' && letter <= '~'; })) {
      fail(ErrorKind::invalid_input, "KEENER_VTA_TOKEN must be one line of ASCII, without spaces");
    }
    lines.push_back(fmt::format("Authorization: Bearer {}", token));
  }
  curl_slist* list = nullptr;
  for (const std::string& line : lines) list = curl().curl_slist_append_(list, line.c_str());
  headers_ = std::shared_ptr<curl_slist>(list, curl().curl_slist_free_all_);
}

HttpClient::Handle HttpClient::take_handle() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) idle_.emplace_back(curl().curl_easy_init_(), curl().curl_easy_cleanup_);
  Handle handle = std::move(idle_.back());
  idle_.pop_back();
  if (!handle) throw std::bad_alloc();
  return handle;
}

HttpClient::Answer HttpClient::call(const Request& request) {
  Handle handle = take_handle();
  const auto set = [&](CURLoption option, auto value) {
    const CURLcode status = curl().curl_easy_setopt_(handle.get(), option, value);
    if (status != CURLE_OK) fail(ErrorKind::device, "{}", curl().curl_easy_strerror_(status));
  };
  Answer answer;
  answer.body.reserve(request.most_answer_bytes);
  Inbox inbox{answer.body, request.most_answer_bytes};
  std::array<char, CURL_ERROR_SIZE> trouble{};
  set(CURLOPT_ERRORBUFFER, trouble.data());
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_CUSTOMREQUEST, request.method);
  set(CURLOPT_HTTPHEADER, headers_.get());
  set(CURLOPT_WRITEFUNCTION, receive);
  set(CURLOPT_WRITEDATA, &inbox);
  set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
  set(CURLOPT_TIMEOUT, call_seconds);
  set(CURLOPT_NOSIGNAL, 1L);
  // A card is near, and its memory is not for whatever proxy the environment names.
  set(CURLOPT_PROXY, "");
  if (const char* path = environment_variable("KEENER_VTA_CA")) set(CURLOPT_CAINFO, path);
  if (const char* path = environment_variable("KEENER_VTA_CERT")) set(CURLOPT_SSLCERT, path);
  if (std::string_view(request.method) != "GET") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    // Null would make it read the standard input.
    set(CURLOPT_POSTFIELDS,
        request.body.empty() ? static_cast<const void*>("") : request.body.data());
  }

  const CURLcode status = curl().curl_easy_perform_(handle.get());
  curl().curl_easy_getinfo_(handle.get(), CURLINFO_RESPONSE_CODE, &answer.status);
  curl().curl_easy_reset_(handle.get());
  if (status == CURLE_WRITE_ERROR) fail(ErrorKind::device, "its answer is longer than was asked");
  if (status != CURLE_OK) {
    fail(ErrorKind::device, "{}",
         trouble[0] != '\0' ? trouble.data() : curl().curl_easy_strerror_(status));
  }
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(handle));
  return answer;
}

}  // namespace keener::vta
