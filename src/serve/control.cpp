#include "serve/control.h"

#include "formats/data/text.h"
#include "serve/datatypes.h"
#include "serve/models/config.h"
#include "serve/models/sources.h"

namespace keener::serve {
namespace {

void describe(const Connector& connector, inference::ModelMetadata::Tensor& tensor) {
  tensor.set_name(connector.name);
  tensor.set_datatype(std::string(protocol_name(connector.type)));
  for (const int64_t size : connector.shape.value_or(Shape{any_size})) tensor.add_shape(size);
}

void set_tally(inference::Tally& tally, const Timing& timing) {
  tally.set_count(timing.count);
  tally.set_ns(std::chrono::nanoseconds(timing.total).count());
}

const Timing& timing_of(const Counts::Phases& phases, Phase phase) {
  return phases[static_cast<std::size_t>(phase)];
}

void set_compute_tallies(auto& message, const Counts::Phases& phases) {
  set_tally(*message.mutable_compute_input(), timing_of(phases, Phase::compute_input));
  set_tally(*message.mutable_compute_infer(), timing_of(phases, Phase::compute_infer));
  set_tally(*message.mutable_compute_output(), timing_of(phases, Phase::compute_output));
}

void add_statistics(const ServedModel& model, inference::StatisticsReply& reply) {
  const Counts counts = model.tally->counts();
  inference::ModelStatistics& entry = *reply.add_model_stats();
  entry.set_name(model.name);
  entry.set_version(model.version);
  entry.set_last_inference(counts.latest.time_since_epoch() / std::chrono::milliseconds(1));
  entry.set_inference_count(counts.rows);
  entry.set_execution_count(counts.runs);

  inference::ModelStatistics::Requests& requests = *entry.mutable_inference_stats();
  set_tally(*requests.mutable_success(), timing_of(counts.phases, Phase::request));
  set_tally(*requests.mutable_fail(), counts.failures);
  set_tally(*requests.mutable_queue(), timing_of(counts.phases, Phase::queue));
  set_compute_tallies(requests, counts.phases);
  // There is no cache, but perf_analyzer needs the members.
  set_tally(*requests.mutable_cache_hit(), {});
  set_tally(*requests.mutable_cache_miss(), {});
  for (const auto& [rows, phases] : counts.batches) {
    inference::ModelStatistics::Batch& batch = *entry.add_batch_stats();
    batch.set_batch_size(rows);
    set_compute_tallies(batch, phases);
  }
}

void require_loading(const Service& service) {
  if (service.settings.allows_loading) return;
  refuse(Status::forbidden, "loading and unloading are off; start the server with --allow-load");
}

}  // namespace

inference::ServerMetadata server_metadata() {
  inference::ServerMetadata metadata;
  metadata.set_name("keener");
  metadata.set_version(version());
  for (const char* extension : {"binary_tensor_data", "classification", "model_configuration",
                                "model_repository", "schedule_policy", "statistics"}) {
    metadata.add_extensions(extension);
  }
  return metadata;
}

bool is_model_ready(const Service& service, const inference::ModelChoice& choice) {
  try {
    return service.repository.find(choice.name(), choice.version()) && !service.gate.is_draining;
  } catch (const Failure&) {
    return false;
  }
}

inference::ModelMetadata model_metadata(const Service& service,
                                        const inference::ModelChoice& choice) {
  const auto model = service.repository.find(choice.name(), choice.version());
  inference::ModelMetadata metadata;
  metadata.set_name(model->name);
  metadata.set_platform(std::string(onnx_platform));
  for (const auto& [number, one] : service.repository.versions_of(choice.name())) {
    if (choice.version().empty() || one == model) metadata.add_versions(one->version);
  }
  for (const Connector& input : model->signature.inputs) describe(input, *metadata.add_inputs());
  for (const Connector& one : model->signature.outputs) describe(one, *metadata.add_outputs());
  return metadata;
}

inference::StatisticsReply model_statistics(const Service& service,
                                            const inference::ModelChoice& choice) {
  inference::StatisticsReply reply;
  const auto add_all = [&](const Versions& versions) {
    for (const auto& [number, model] : versions) add_statistics(*model, reply);
  };
  if (choice.name().empty()) {
    for (const Repository::Listing& listing : service.repository.list()) add_all(listing.versions);
  } else if (choice.version().empty()) {
    add_all(service.repository.versions_of(choice.name()));
  } else {
    add_statistics(*service.repository.find(choice.name(), choice.version()), reply);
  }
  return reply;
}

inference::IndexReply repository_index(const Service& service,
                                       const inference::IndexRequest& request) {
  inference::IndexReply reply;
  const auto add = [&](const Repository::Listing& listing, const std::string& version) {
    inference::IndexReply::Entry& entry = *reply.add_models();
    entry.set_name(as_utf8(listing.name));
    entry.set_version(version);
    entry.set_state(version.empty() ? "UNAVAILABLE" : "READY");
    entry.set_reason(as_utf8(listing.reason));
  };
  std::map<std::string, Repository::Listing> listings;
  if (!request.ready()) {
    for (const auto& [name, source] : find_sources(service.settings.models)) {
      listings[name] = {.name = name, .reason = "not loaded yet"};
    }
  }
  for (const Repository::Listing& known : service.repository.list()) listings[known.name] = known;
  for (const auto& [name, listing] : listings) {
    if (listing.versions.empty() && !request.ready()) add(listing, "");
    for (const auto& [number, model] : listing.versions) add(listing, model->version);
  }
  return reply;
}

void load_model(Service& service, const inference::LoadRequest& request, Repository::Done done) {
  require_loading(service);
  std::optional<std::string> config;
  for (const auto& [key, value] : request.parameters()) {
    if (key.starts_with("file:")) {
      refuse(Status::forbidden, "models load only from the repository, and not from a request");
    }
    if (key != "config") continue;
    if (!value.has_string_param()) refuse(Status::bad_request, "'config' must be JSON in a string");
    config = value.string_param();
  }
  service.repository.load(request.model_name(), std::move(config), std::move(done));
}

void unload_model(Service& service, const inference::LoadRequest& request, Repository::Done done) {
  require_loading(service);
  service.repository.unload(request.model_name(), std::move(done));
}

}  // namespace keener::serve
