#include "profile/summary.h"

#include <nlohmann/json.hpp>

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& node, const std::optional<Value>& value) {
    if (value) node = *value;
  }
  static void from_json(const json& node, std::optional<Value>& value) {
    value = node.is_null() ? std::nullopt : std::optional(node.get<Value>());
  }
};

namespace keener::profile {

// A field that a later release adds is absent from older files, and then has its default.
#define KEENER_STORED NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
KEENER_STORED(Row, kind, name, device, count, total_ms, mean_ms, min_ms, max_ms, queued_ms, bytes,
              model, nodes, detail, schedule, is_untuned, fell_back, timing, operations,
              compute_roof_share, memory_roof_share)
KEENER_STORED(Roof::Traffic, size, gigabytes)
KEENER_STORED(Roof, device, threads, gigaoperations, traffic)
KEENER_STORED(Offload, kernels_ms, transfers_ms, launches_ms, starved_ms, kernels, tiny_kernels,
              transfers, transferred_bytes)
KEENER_STORED(MetricTotal, device, name, unit, value, is_count, highest)
KEENER_STORED(Unavailable, what, reason)
KEENER_STORED(Verdict, name, evidence, advice, next)
KEENER_STORED(ThreadTimes, pid, tid, name, running_ms, waiting_ms, asleep_ms, migrations,
              is_started)
KEENER_STORED(Throttling, group, periods, throttled_periods, throttled_ms)
KEENER_STORED(Overhead, samples, sampling_ms, events, tracing_ms, dropped)
KEENER_STORED(Summary, version, target, ending, duration_ms, verdicts, steps, tasks, threads,
              threads_started, throttling, offload, roofs, metrics, unavailable, overhead)
#undef KEENER_STORED

namespace {

/// In JSON a `<` can only be within a string, where its escape means the same.
std::string text_for_anywhere(const nlohmann::json& document) {
  std::string text;
  for (const char letter :
       document.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {
    text += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  return text;
}

}  // namespace

std::string summary_text(const Summary& summary) {
  nlohmann::json document = summary;
  document["verdict"] = summary.verdicts.at(0).name;
  return text_for_anywhere(document);
}

Summary read_summary(std::string_view text) try {
  const auto too_deep = [](int depth, auto /*event*/, auto& /*parsed*/) {
    constexpr int deepest = 16;
    if (depth > deepest) fail(ErrorKind::invalid_input, "it is damaged: it nests too deeply");
    return true;
  };
  const nlohmann::json document = nlohmann::json::parse(text, too_deep);
  if (const int version = document.at("version"); version > Summary::present_version) {
    fail(ErrorKind::unsupported, "it has version {}, from a later Keener; this one reads up to {}",
         version, Summary::present_version);
  }
  Summary summary = document;
  if (summary.verdicts.empty()) fail(ErrorKind::invalid_input, "it is damaged: it has no verdict");
  return summary;
} catch (const nlohmann::json::exception& error) {
  fail(ErrorKind::invalid_input, "it is damaged: {}", error.what());
}

std::string json_string(std::string_view text) { return text_for_anywhere(text); }

}  // namespace keener::profile
