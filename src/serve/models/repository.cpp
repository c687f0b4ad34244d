#include "serve/models/repository.h"

#include <pthread.h>

#include "serve/models/sources.h"

namespace keener::serve {
namespace {

constexpr std::size_t most_errands = 256;

}  // namespace

Repository::Repository(Loader loader)
    : loader_(loader), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void Repository::stop() {
  {
    const std::scoped_lock lock(mutex_);
    thread_.request_stop();
  }
  if (thread_.joinable()) thread_.join();
}

void Repository::post(Errand errand) {
  const std::scoped_lock lock(mutex_);
  if (thread_.get_stop_token().stop_requested()) throw Failure(Refusal::draining);
  if (errands_.size() == most_errands) throw Failure(Refusal::queue_full);
  errands_.push_back(std::move(errand));
  has_errand_.notify_one();
}

void Repository::rescan(Done done) {
  post({[this](const std::stop_token& stop) { scan(stop); }, std::move(done)});
}

void Repository::load(const std::string& name, std::optional<std::string> json_config, Done done) {
  const auto work = [this, name, config = std::move(json_config)](const std::stop_token& stop) {
    // The name is looked up and never made into a path, so it cannot lead elsewhere.
    const auto sources = find_sources(loader_.settings.models);
    if (!sources.contains(name)) {
      refuse(Status::not_found, "the repository has no model {}", mention(name));
    }
    reload(name, sources.at(name), config, stop);
  };
  post({work, std::move(done)});
}

void Repository::unload(const std::string& name, Done done) {
  const auto work = [this, name](const std::stop_token& /*stop*/) {
    if (!entries_.contains(name)) refuse(Status::not_found, "there is no model {}", mention(name));
    replace(name, Entry{.reason = "unloaded", .was_unloaded = true});
    loader_.settings.log(fmt::format("model {} is unloaded", mention(name)));
  };
  post({work, std::move(done)});
}

void Repository::serve(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "keener-loader");
  const std::optional<Duration> poll = loader_.settings.poll;
  Time next_scan = Clock::now() + poll.value_or(longest_wait);
  while (true) {
    std::erase_if(retired_, [](const auto& model) { return model.use_count() == 1; });
    const Time wake =
        retired_.empty() ? next_scan : std::min(next_scan, Clock::now() + sweep_interval);
    Errand errand;
    {
      std::unique_lock lock(mutex_);
      if (has_errand_.wait_until(lock, stop, wake, [&] { return !errands_.empty(); })) {
        errand = std::move(errands_.front());
        errands_.pop_front();
      } else if (stop.stop_requested()) {
        return;
      } else if (Clock::now() < next_scan) {
        continue;
      }
    }
    std::optional<Failure> failure;
    try {
      if (stop.stop_requested()) throw Failure(Refusal::draining);
      errand.work ? errand.work(stop) : scan(stop);
    } catch (const std::exception&) {
      failure = Failure::from_current_exception();
    }
    if (!errand.work) next_scan = Clock::now() + poll.value_or(longest_wait);
    if (errand.done) {
      errand.done(failure);
    } else if (failure) {
      loader_.settings.log(failure->what());
    }
  }
}

void Repository::scan(const std::stop_token& stop) {
  const auto sources = find_sources(loader_.settings.models);
  for (const Listing& listing : list()) {
    if (sources.contains(listing.name)) continue;
    replace(listing.name, std::nullopt);
    loader_.settings.log(fmt::format("model {} has been removed", mention(listing.name)));
  }
  for (const auto& [name, source] : sources) {
    const auto known = entries_.find(name);
    const bool is_settled =
        known != entries_.end() &&
        (known->second.was_unloaded || known->second.fingerprint == fingerprint_of(source));
    if (is_settled || stop.stop_requested()) continue;
    try {
      reload(name, source, std::nullopt, stop);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
      // It is in the log and the index, and the other models do not depend on it.
    }
  }
}

void Repository::reload(const std::string& name, const std::filesystem::path& source,
                        const std::optional<std::string>& json_config,
                        const std::stop_token& stop) {
  const std::string fingerprint = fingerprint_of(source);
  try {
    replace(name, Entry{loader_.load(name, source, json_config, stop), "", fingerprint});
  } catch (const std::exception& error) {
    ++loader_.statistics.failed_loads;
    std::unique_lock lock(mutex_);
    Entry& entry = entries_[name];
    entry.reason = error.what();
    entry.fingerprint = fingerprint;
    lock.unlock();
    const std::string message =
        fmt::format("cannot load model {}{}: {}", mention(name),
                    entry.versions.empty() ? "" : ", so it stays as it was", error.what());
    loader_.settings.log(message);
    throw Failure(Status::bad_request, message);
  }
}

void Repository::replace(const std::string& name, std::optional<Entry> entry) {
  const std::scoped_lock lock(mutex_);
  for (auto& [number, model] : entries_[name].versions) retired_.push_back(std::move(model));
  if (entry) {
    entries_[name] = *std::move(entry);
  } else {
    entries_.erase(name);
  }
}

const Versions& Repository::served(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) refuse(Status::not_found, "there is no model {}", mention(name));
  const Entry& entry = found->second;
  if (entry.versions.empty()) {
    refuse(Status::not_found, "model {} is not being served: {}", mention(name), entry.reason);
  }
  return entry.versions;
}

std::shared_ptr<const ServedModel> Repository::find(std::string_view name,
                                                    std::string_view version) const {
  const std::scoped_lock lock(mutex_);
  const Versions& versions = served(name);
  if (version.empty()) return versions.rbegin()->second;
  for (const auto& [number, model] : versions) {
    if (model->version == version) return model;
  }
  refuse(Status::not_found, "model {} has no version {} in service", mention(name),
         mention(version));
}

Versions Repository::versions_of(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  return served(name);
}

std::vector<Repository::Listing> Repository::list() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Listing> listings;
  for (const auto& [name, entry] : entries_)
    listings.push_back({name, entry.versions, entry.reason});
  return listings;
}

}  // namespace keener::serve
