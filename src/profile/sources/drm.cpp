// Engines' busy time, from what any DRM driver says of its clients in /proc/PID/fdinfo.
#include <algorithm>

#include "base/trace_log.h"
#include "base/words.h"
#include "bind/processes.h"
#include "profile/sources/source.h"

namespace keener::profile {
namespace {

namespace fs = std::filesystem;

constexpr const char* drm_metric = "DRM engines' busy time";
/// Between two searches for clients: at least this, and a hundred times what the last one took.
constexpr int64_t least_between_searches = 200'000'000;

using Fields = std::map<std::string, std::string, std::less<>>;

Fields fields_in(const fs::path& file) {
  Fields fields;
  const std::string text = bind::text_if_any(file);
  for (const std::string_view line : split(text, "\n")) {
    const std::size_t colon = line.find(':');
    if (colon != std::string_view::npos)
      fields.emplace(line.substr(0, colon), trimmed(line.substr(colon + 1)));
  }
  return fields;
}

/// Without its unit.
std::optional<int64_t> count_in(const Fields& fields, const std::string& key) {
  const auto field = fields.find(key);
  if (field == fields.end()) return std::nullopt;
  return whole_number(field->second.substr(0, field->second.find(' ')));
}

class DrmSource : public Source {
 public:
  explicit DrmSource(const SourceSetting& setting)
      : root_(setting.root), targets_(setting.targets) {}

  /// Drivers add to the totals when a job is switched out, so a finer reading would only be jagged.
  [[nodiscard]] int64_t period() const override { return 50'000'000; }

  void read(int64_t now, Readings& readings) override {
    if (now >= next_search_) search(now);
    const Range time{std::exchange(read_at_, now), now};
    Shares shares;
    std::map<std::string, Totals> clients;
    for (const fs::path& file : files_) {
      Fields fields = fields_in(file);
      if (fields["drm-driver"].empty()) continue;
      const std::string& address = fields["drm-pdev"];
      const std::string id = "drm:" + (address.empty() ? fields["drm-driver"] : address);
      // Processes can share one client, which counts once.
      const std::string client =
          id + ' ' + (fields.contains("drm-client-id") ? fields["drm-client-id"] : file.string());
      if (clients.contains(client) || !targets_.includes(id, address)) continue;
      const std::string device = address.empty() ? id : id + ' ' + fields["drm-driver"];
      add_client(fields, time, clients[client] = std::move(clients_[client]), shares[device]);
    }
    clients_ = std::move(clients);
    for (const auto& [device, engines] : shares) {
      for (const auto& [engine, share] : engines) {
        readings.add({device, engine + " busy", "%", false, Metric::Role::busy}, time, 100 * share);
        has_given_ = true;
      }
    }
    if (has_given_) readings.gaps.erase(drm_metric);
  }

 private:
  /// By the field's key.
  using Totals = std::map<std::string, int64_t>;
  /// By engine.
  using EngineShares = std::map<std::string, double>;
  using Shares = std::map<std::string, EngineShares>;

  void search(int64_t now) {
    const int64_t start = trace_now();
    files_.clear();
    for (const fs::path& process : bind::entries_if_any(root_ / "proc")) {
      if (!whole_number(process.filename().native())) continue;
      for (const fs::path& link : bind::entries_if_any(process / "fd")) {
        std::error_code gone;
        const fs::path folder = fs::read_symlink(link, gone).parent_path();
        if (folder == "/dev/dri" || folder == "/dev/accel")
          files_.push_back(process / "fdinfo" / link.filename());
      }
    }
    next_search_ = now + std::max(least_between_searches, 100 * (trace_now() - start));
  }

  /// A total may step back, and then means nothing until it has caught up.
  static std::optional<double> growth(const Fields& fields, const std::string& key,
                                      Totals& totals) {
    const std::optional<int64_t> total = count_in(fields, key);
    if (!total || totals.try_emplace(key, *total).second) return std::nullopt;
    const int64_t before = totals[key];
    return static_cast<double>((totals[key] = std::max(before, *total)) - before);
  }

  static void add_client(const Fields& fields, Range time, Totals& totals, EngineShares& shares) {
    constexpr std::string_view by_time = "drm-engine-";
    constexpr std::string_view by_cycles = "drm-total-cycles-";
    for (const auto& [key, value] : fields) {
      const bool is_timed = key.starts_with(by_time) && !key.starts_with("drm-engine-capacity-");
      if (!is_timed && !key.starts_with(by_cycles)) continue;
      const std::string engine = key.substr((is_timed ? by_time : by_cycles).size());
      if (!is_timed && fields.contains(std::string(by_time) + engine)) continue;
      const std::optional<double> busy =
          growth(fields, is_timed ? key : "drm-cycles-" + engine, totals);
      const std::optional<double> all =
          is_timed ? static_cast<double>(time.size()) : growth(fields, key, totals);
      const int64_t capacity = count_in(fields, "drm-engine-capacity-" + engine).value_or(1);
      if (busy && all > 0 && capacity > 0)
        shares[engine] += *busy / *all / static_cast<double>(capacity);
    }
  }

  fs::path root_;
  Targets& targets_;
  std::vector<fs::path> files_;
  std::map<std::string, Totals> clients_;
  int64_t read_at_ = 0;
  int64_t next_search_ = 0;
  bool has_given_ = false;
};

}  // namespace

std::unique_ptr<Source> open_drm(const SourceSetting& setting) {
  if (bind::entries_if_any(setting.root / "dev/dri").empty() &&
      bind::entries_if_any(setting.root / "dev/accel").empty()) {
    setting.readings.lack(drm_metric, "there is no device in /dev/dri or /dev/accel");
    return nullptr;
  }
  // Until a reading shows otherwise.
  setting.readings.lack(
      drm_metric, "no process that this user may look at had a client whose driver counts it");
  return std::make_unique<DrmSource>(setting);
}

}  // namespace keener::profile
