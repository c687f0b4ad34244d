#include "serve/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <limits>

namespace keener::serve {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using prometheus::MetricType;

Labels with_label(Labels labels, const char* name, const char* value) {
  labels.push_back({name, value});
  return labels;
}

class Families {
 public:
  void counter(const std::string& name, const char* help, const Labels& labels, auto value) {
    add(name, help, MetricType::Counter, labels).counter.value = static_cast<double>(value);
  }
  void gauge(const std::string& name, const char* help, const Labels& labels, auto value) {
    add(name, help, MetricType::Gauge, labels).gauge.value = static_cast<double>(value);
  }

  void histogram(const Labels& labels, const Counts& counts, std::size_t phase) {
    auto& histogram = add("keener_stage_duration_us", "Time of answered requests, by stage",
                          MetricType::Histogram, with_label(labels, "stage", phase_names[phase]))
                          .histogram;
    histogram.sample_sum = in_microseconds(counts.phases[phase].total);
    for (std::size_t bucket = 0; bucket <= bucket_bounds.size(); ++bucket) {
      histogram.sample_count += counts.buckets[phase][bucket];
      histogram.bucket.push_back(
          {histogram.sample_count, bucket < bucket_bounds.size()
                                       ? bucket_bounds[bucket]
                                       : std::numeric_limits<double>::infinity()});
    }
  }

  [[nodiscard]] std::string text() const { return prometheus::TextSerializer().Serialize(all_); }

 private:
  prometheus::ClientMetric& add(const std::string& name, const char* help, MetricType type,
                                const Labels& labels) {
    auto family = std::ranges::find(all_, name, &prometheus::MetricFamily::name);
    if (family == all_.end()) family = all_.insert(family, {name, help, type});
    return family->metric.emplace_back(prometheus::ClientMetric{.label = labels});
  }

  std::vector<prometheus::MetricFamily> all_;
};

const char* triton_reason(Status status) {
  switch (status) {
    case Status::unavailable: return "REJECTED";
    case Status::cancelled: return "CANCELED";
    case Status::internal: return "BACKEND";
    default: return "OTHER";
  }
}

void add_model(Families& families, const Labels& labels, const ModelTally& tally) {
  const Counts counts = tally.counts();
  families.counter("nv_inference_request_success", "Requests answered", labels,
                   counts.phases[0].count);
  std::map<std::string, std::uint64_t> failures{
      {"REJECTED", 0}, {"CANCELED", 0}, {"BACKEND", 0}, {"OTHER", 0}};
  for (const auto& [status, count] : counts.failures_by_status) {
    failures[triton_reason(status)] += count;
  }
  for (const auto& [reason, count] : failures) {
    families.counter("nv_inference_request_failure", "Requests that failed",
                     with_label(labels, "reason", reason.c_str()), count);
  }
  families.counter("nv_inference_count", "Rows inferred", labels, counts.rows);
  families.counter("nv_inference_exec_count", "Runs, each of one batch", labels, counts.runs);
  families.gauge("nv_inference_pending_request_count", "Requests taken and not yet answered",
                 labels, tally.pending.load());
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    families.counter(fmt::format("nv_inference_{}_duration_us", phase_names[phase]),
                     "Total time of answered requests in this stage", labels,
                     in_microseconds(counts.phases[phase].total));
    families.histogram(labels, counts, phase);
  }
  for (std::size_t refusal = 1; refusal < refusal_names.size(); ++refusal) {
    families.counter("keener_refusals_total", "Sound requests turned away",
                     with_label(labels, "reason", refusal_names[refusal]),
                     counts.refusals[refusal]);
  }
  families.counter("keener_late_answers_total", "Requests answered after their deadline", labels,
                   counts.late);
}

}  // namespace

std::string metrics_text(const Service& service) {
  Families families;
  for (const auto& [key, tally] : service.statistics.tallies()) {
    add_model(families, {{"model", key.first}, {"version", key.second}}, *tally);
  }
  families.gauge("keener_threads", "The CPU budget", {}, service.scheduler.cores());
  families.gauge("keener_queue_requests", "Requests waiting for a core", {},
                 service.scheduler.waiting());
  families.gauge("keener_queue_bytes", "Memory of requests and replies under way", {},
                 service.gate.memory.used());
  families.gauge("keener_http_connections", "Open HTTP connections", {},
                 service.gate.http_connections.load());
  families.counter("keener_load_failures_total", "Loads that failed", {},
                   service.statistics.failed_loads.load());
  return families.text();
}

}  // namespace keener::serve
