#include "serve/models/loader.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/in_file.h"
#include "formats/data/text.h"
#include "formats/nnef/container.h"
#include "serve/models/reconcile.h"
#include "serve/models/sources.h"
#include "serve/models/warm_up.h"

namespace keener::serve {
namespace {

namespace fs = std::filesystem;

using VersionFiles = std::map<std::int64_t, fs::path>;

Config read_config(const fs::path& source, const std::optional<std::string>& json) {
  if (json) {
    return with_context([] { return "the config parameter"; },
                        [&] { return parse_json_config(*json); });
  }
  const fs::path path = source / config_file;
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(path, ignored))) return {};
  return in_file(path, [&] {
    if (fs::is_regular_file(path) && fs::file_size(path) > max_control_bytes) {
      fail(ErrorKind::invalid_input, "it is larger than {} bytes", max_control_bytes);
    }
    return parse_config(MappedFile(path).bytes());
  });
}

VersionFiles files_to_serve(const fs::path& source, const Config& config) {
  if (!fs::is_directory(source) || nnef::is_model(source)) return {{1, source}};
  VersionFiles found = find_versions(source);
  if (found.empty()) {
    fail(ErrorKind::file, "'{}' has no version; put the model in '{}'", source.string(),
         (source / "1" / "model.onnx").string());
  }
  const inference::VersionPolicy& policy = config.version_policy();
  if (policy.has_specific()) {
    const auto& wanted = policy.specific().versions();
    for (const int64_t version : wanted) {
      if (found.contains(version)) continue;
      fail(ErrorKind::file, "version_policy names version {}, which has no folder", version);
    }
    std::erase_if(found,
                  [&](const auto& one) { return std::ranges::count(wanted, one.first) == 0; });
  } else if (!policy.has_all()) {
    const std::size_t count = policy.has_latest() ? policy.latest().num_versions() : 1;
    while (found.size() > count) found.erase(found.begin());
  }
  if (found.empty()) fail(ErrorKind::invalid_input, "version_policy chooses no version");

  const std::string& given = config.default_model_filename();
  for (auto& [version, path] : found) {
    path =
        given.empty() ? model_of_version(path) : file_within(path, given, "default_model_filename");
    // A folder that holds a model with its external data.
    if (fs::is_directory(path) && !nnef::is_model(path)) path /= "model.onnx";
  }
  return found;
}

QueueRules rules_from(const inference::QueuePolicy& policy) {
  QueueRules rules{.runs_late_requests = policy.timeout_action() == inference::QueuePolicy::DELAY,
                   .most_waiting = policy.max_queue_size()};
  if (policy.default_timeout_microseconds() > 0) {
    rules.timeout = from_microseconds(policy.default_timeout_microseconds());
    rules.heeds_request_timeout = policy.allow_timeout_override();
  }
  return rules;
}

Priorities priorities_from(const inference::DynamicBatching& batching) {
  Priorities priorities{.levels = batching.priority_levels(),
                        .usual_rules = rules_from(batching.default_queue_policy())};
  if (batching.default_priority_level() > 0) priorities.usual = batching.default_priority_level();
  for (const auto& [level, policy] : batching.priority_queue_policy()) {
    priorities.rules[level] = rules_from(policy);
  }
  return priorities;
}

/// In a repository, a --shape is for the models that have such an input.
LoadedModel open_model(const fs::path& path, Options options, bool is_one_of_many) {
  ModelFile file = read_model(path, options.operators);
  std::erase_if(options.shapes, [&](const auto& given) {
    const auto is_it = [&](const Port& input) { return input.spec.name == given.first; };
    return is_one_of_many && std::ranges::none_of(file.graph.inputs, is_it);
  });
  return in_file(path, [&] { return LoadedModel(std::move(file), options, {}, path); });
}

}  // namespace

Versions Loader::load(const std::string& name, const fs::path& source,
                      const std::optional<std::string>& json_config,
                      const std::stop_token& stop) const {
  with_context([] { return "its name"; }, [&] { return utf8_text(name); });
  // People overwrite a model in place, and a server must outlive that.
  const MappedFile::Snapshots snapshots;
  Config given = read_config(source, json_config);
  if (!given.name().empty() && given.name() != name) {
    fail(ErrorKind::invalid_input, "the configuration's name is {}, but its folder's is {}",
         mention(given.name()), mention(name));
  }
  given.set_name(name);

  Versions versions;
  std::vector<std::string> findings;
  for (const auto& [version, file] : files_to_serve(source, given)) {
    const auto config = std::make_shared<Config>(given);
    const auto model = std::make_shared<ServedModel>(ServedModel{
        .name = name,
        .traced_name =
            TraceLog::of_process() != nullptr ? TraceLog::of_process()->add_text(name) : 0,
        .version = std::to_string(version),
        .runnable = std::make_shared<Runnable>(
            open_model(file, settings.options, source != settings.models)),
        .priorities = priorities_from(given.dynamic_batching()),
        .config = config});
    in_file(file, [&] {
      model->signature = reconcile(*config, model->runnable->loaded, source);
      findings.push_back(fmt::format("model {} version {}: {}", mention(name), version,
                                     warm_up(*model, source, scheduler, stop)));
    });
    model->tally = statistics.tally_of({name, model->version});
    versions[version] = model;
  }
  std::ranges::for_each(findings, settings.log);
  return versions;
}

}  // namespace keener::serve
