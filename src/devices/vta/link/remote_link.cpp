#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/words.h"
#include "devices/vta/card/program_log.h"
#include "devices/vta/link/http_client.h"
#include "devices/vta/link/link.h"
#include "devices/vta/pieces.h"

namespace keener::vta {
namespace {

/// Of one body. Well within what `keener nic` takes by default.
constexpr int64_t piece_bytes = 8 << 20;
/// For any answer that is not memory.
constexpr std::size_t most_text_bytes = 64 << 10;

constexpr bool is_success(long status) { return status / 100 == 2; }

/// A card need send none of what Keener's does.
template <typename Value>
Value field_of(const std::string& body, const char* name, Value otherwise) {
  const auto json = nlohmann::json::parse(body, nullptr, /*allow_exceptions=*/false);
  try {
    return json.value(name, otherwise);
  } catch (const nlohmann::json::type_error&) {
    return otherwise;
  }
}

/// Zeros for what the card does not say.
Cycles cycles_in(const std::string& body) {
  const auto json = nlohmann::json::parse(body, nullptr, /*allow_exceptions=*/false);
  const auto count = [&](const std::string& path) -> int64_t {
    constexpr double most_cycles = 1e15;
    const nlohmann::json::json_pointer place(path);
    if (!json.contains(place) || !json.at(place).is_number()) return 0;
    return static_cast<int64_t>(std::clamp(json.at(place).get<double>(), 0.0, most_cycles));
  };
  Cycles cycles{static_cast<int>(count("/core")), count("/cycles")};
  for (int unit = 0; unit < unit_count; ++unit) {
    const std::string own = fmt::format("/modules/{}/", name_of_unit(unit));
    cycles.units.at(unit) = {count(own + "active"), count(own + "stalled"), count(own + "idle")};
  }
  return cycles;
}

Range narrowed(Range space, std::string_view query) {
  std::optional<int64_t> size;
  for (const std::string_view setting : split(query, "&")) {
    const std::vector<std::string_view> parts = split(setting, "=");
    const std::optional<int64_t> value = parts.size() == 2 ? parse_address(parts[1]) : std::nullopt;
    if (!value || (parts[0] != "base" && parts[0] != "size")) {
      fail(ErrorKind::invalid_input, "'{}' must be base=ADDRESS or size=BYTES", setting);
    }
    if (parts[0] == "base") space.begin = *value;
    if (parts[0] == "size") size = value;
  }
  if (space.size() <= 0 || size > space.size()) {
    fail(ErrorKind::invalid_input, "its memory ends at {:#x}", space.end);
  }
  return {std::max(space.begin, lowest_address), space.begin + size.value_or(space.size())};
}

class RemoteLink : public Link {
 public:
  explicit RemoteLink(std::string_view url) : root_(url.substr(0, url.find('?'))) {
    const std::string_view query = url.substr(std::min(root_.size() + 1, url.size()));
    while (root_.ends_with('/')) root_.pop_back();
    if (root_.find("://") == std::string::npos) root_.insert(0, "http://");
    facts_ = {.name = "the VTA at " + root_, .is_shared = true};
    with_context([&] { return facts_.name; }, [&] { learn_facts(query); });
  }

  [[nodiscard]] const Facts& facts() const override { return facts_; }

  void write(int64_t address, std::span<const uint8_t> bytes) override {
    for_each_piece(std::ssize(bytes), piece_bytes, [&](Range range) {
      const auto piece = bytes.subspan(range.begin, range.size());
      call({"PUT", fmt::format("{}/memory/{:#x}", root_, address + range.begin), piece,
            most_text_bytes});
    });
  }

  void read(int64_t address, std::span<uint8_t> bytes) override {
    for_each_piece(std::ssize(bytes), piece_bytes, [&](Range range) {
      const auto piece = bytes.subspan(range.begin, range.size());
      const std::string body = call({.method = "GET",
                                     .url = fmt::format("{}/memory/{:#x}?size={}", root_,
                                                        address + range.begin, piece.size()),
                                     .most_answer_bytes = std::max(piece.size(), most_text_bytes)});
      if (body.size() != piece.size()) {
        fail(ErrorKind::device, "{} sent {} bytes for {}", facts_.name, body.size(), piece.size());
      }
      std::ranges::copy(body, piece.begin());
    });
  }

  int64_t run(int64_t address, int64_t instructions) override {
    const std::string url =
        fmt::format("{}/device?insn_addr={:#x}&insn_count={}", root_, address, instructions);
    const int64_t start = trace_now();
    const Cycles cycles = cycles_in(call({"POST", url, {}, most_text_bytes}));
    if (cycles.total > 0) log_program(cycles, start);
    return cycles.total;
  }

 private:
  static void require_success(const HttpClient::Answer& answer) {
    if (is_success(answer.status)) return;
    fail(ErrorKind::device, "it answered {}: {}{}", answer.status,
         field_of<std::string>(answer.body, "error", "no reason was given"),
         answer.status == 401 ? "; set KEENER_VTA_TOKEN" : "");
  }

  void learn_facts(std::string_view query) {
    if (!root_.starts_with("http://") && !root_.starts_with("https://")) {
      fail(ErrorKind::invalid_input, "its URL must start with http:// or https://");
    }
    // This route is Keener's own. A card without it gets the defaults.
    const HttpClient::Answer answer = client_.call({"GET", root_ + "/device", {}, most_text_bytes});
    if (answer.status == 401) require_success(answer);
    const CardSettings usual;
    const auto number = [&](const char* name, double otherwise) {
      const double value = field_of(answer.body, name, otherwise);
      return value >= 1e-3 && value <= address_space ? value : otherwise;
    };
    facts_.speeds = {number("clock_mhz", usual.speeds.megahertz),
                     number("bandwidth_gbs", usual.speeds.gigabytes_per_second),
                     field_of(answer.body, "parallel", false) ? Units::parallel : Units::serial};
    const double bytes = number("memory_bytes", static_cast<double>(usual.memory_bytes));
    facts_.space = narrowed({0, static_cast<int64_t>(bytes)}, query);
  }

  std::string call(const HttpClient::Request& request) {
    return with_context([&] { return facts_.name; },
                        [&] {
                          if (getpid() != process_) {
                            fail(ErrorKind::device,
                                 "a forked child would share its parent's memory there; open the "
                                 "session after forking, with a base of its own");
                          }
                          HttpClient::Answer answer = client_.call(request);
                          require_success(answer);
                          return std::move(answer.body);
                        });
  }

  std::string root_;
  Facts facts_;
  HttpClient client_;
  pid_t process_ = getpid();
};

}  // namespace

std::unique_ptr<Link> open_remote_link(std::string_view url) {
  return std::make_unique<RemoteLink>(url);
}

std::optional<int64_t> parse_address(std::string_view text) {
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (is_hexadecimal) text.remove_prefix(2);
  int64_t value = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), value, is_hexadecimal ? 16 : 10);
  const bool is_number = error == std::errc() && end == text.end() && !text.starts_with('-');
  return is_number ? std::optional(value) : std::nullopt;
}

}  // namespace keener::vta
