#include "profile/result_folder.h"

#include <algorithm>

#include "base/file.h"
#include "base/in_file.h"
#include "profile/offload.h"
#include "profile/roofs.h"
#include "profile/rows.h"

namespace keener::profile {
namespace {

namespace fs = std::filesystem;

constexpr const char* summary_file = "profile.json";
constexpr const char* trace_file = "trace.json";
constexpr const char* page_file = "report.html";

void sum_up(Recording& recording, Summary& summary) {
  summary.duration_ms = in_milliseconds(std::max<int64_t>(recording.duration, 1));
  summary.roofs = measure_roofs(recording);
  add_rows(recording, summary);
  if (std::ranges::count(summary.steps, "enqueued", &Row::timing) > 0) {
    recording.readings.lack(
        "some steps' times on the device",
        "their tasks were not traced, which needs a loader with layers, such as ocl-icd 2.3");
  }
  for (const auto& [ids, thread] : recording.threads) summary.threads.push_back(thread);
  std::ranges::stable_sort(summary.threads, std::greater(), &ThreadTimes::running_ms);
  summary.threads_started = std::ranges::count(summary.threads, true, &ThreadTimes::is_started);
  summary.throttling = recording.throttling;
  summary.offload = offload_of(recording);
  for (const auto& [key, series] : recording.readings.series) {
    const Metric& metric = series.metric();
    summary.metrics.push_back({metric.device, metric.name, metric.unit, series.overall(),
                               metric.is_count, series.highest()});
  }
  for (const auto& [what, reason] : recording.readings.gaps)
    summary.unavailable.push_back({what, reason});
  summary.overhead = recording.overhead;
}

}  // namespace

fs::path unused_folder() {
  std::error_code unknown;
  for (int number = 0;; ++number) {
    fs::path path = fmt::format("keener-profile-{:03}", number);
    if (!fs::exists(fs::symlink_status(path, unknown))) return path;
  }
}

ResultFolder::ResultFolder(fs::path path) : path_(std::move(path)) {
  is_new_ = make_folder(path_);
  std::error_code error;
  const bool is_result = fs::exists(path_ / summary_file, error);
  if (is_result) read_result(path_);
  for (const char* name : {summary_file, trace_file, page_file}) {
    if (!is_result && fs::exists(path_ / name, error)) {
      fail(ErrorKind::file, "'{}' has a {} that is no profile's; choose another folder",
           path_.string(), name);
    }
    check_writable(path_ / name);
  }
}

ResultFolder::~ResultFolder() {
  std::error_code is_not_empty;
  if (is_new_) fs::remove(path_, is_not_empty);
}

Summary ResultFolder::write(Recording recording, Summary summary, const std::string& job) const {
  sum_up(recording, summary);
  summary.verdicts = verdicts_on(recording, summary, {job, path_.string()});
  const auto save = [&](const char* name, std::string_view text) {
    write_file(path_ / name, {&text, 1});
  };
  const std::vector<Lane> lanes = lanes_of(recording);
  save(summary_file, summary_text(summary));
  save(trace_file, trace_text(recording, lanes));
  save(page_file, page_text(recording, lanes, summary));
  return summary;
}

Summary read_result(const fs::path& folder) {
  const fs::path path = folder / summary_file;
  const std::string text = read_file(path);
  return in_file(path, [&] { return read_summary(text); });
}

}  // namespace keener::profile
