// What a recording comes to. It is what `profile.json` holds, under these names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/recording.h"

namespace keener::profile {

/// All the spans of one step, kernel, function or model.
struct Row {
  /// A Kind's name.
  std::string kind;
  std::string name;
  std::string device;
  int64_t count = 0;
  /// For a step on a device, the device's time.
  double total_ms = 0;
  double mean_ms = 0;
  double min_ms = 0;
  double max_ms = 0;
  /// For tasks and requests, in all.
  double queued_ms = 0;
  /// On average.
  double bytes = 0;

  // The rest are a step's.
  std::string model;
  std::vector<std::string> nodes;
  std::string detail;
  std::string schedule;
  bool is_untuned = false;
  bool fell_back = false;
  /// "measured", "modelled", or "enqueued" where only the host's part is known.
  std::string timing = "measured";
  double operations = 0;
  /// The share of its time that it would take at each roof.
  std::optional<double> compute_roof_share;
  std::optional<double> memory_roof_share;
};

/// The best that a device was seen to do, in 10^9 a second.
struct Roof {
  struct Traffic {
    /// Of the data, which decides the cache that it comes from.
    int64_t size = 0;
    double gigabytes = 0;
  };

  std::string device;
  int threads = 1;
  /// By arithmetic.
  std::map<std::string, double> gigaoperations;
  /// By rising size.
  std::vector<Traffic> traffic;
};

/// From the first OpenCL task to the last, less compiling: all that time, in four parts.
struct Offload {
  /// Of those that are not tiny.
  double kernels_ms = 0;
  /// With the pauses around them.
  double transfers_ms = 0;
  /// Tiny kernels, and pauses in which the device is on its way to one of any size.
  double launches_ms = 0;
  /// The device has nothing, and the host is in no OpenCL call.
  double starved_ms = 0;
  int64_t kernels = 0;
  int64_t tiny_kernels = 0;
  int64_t transfers = 0;
  double transferred_bytes = 0;
};

struct MetricTotal {
  std::string device;
  std::string name;
  std::string unit;
  /// A count's total, or else the mean.
  double value = 0;
  bool is_count = false;
  double highest = 0;
};

struct Unavailable {
  std::string what;
  std::string reason;
};

struct Verdict {
  std::string name;
  std::string evidence;
  std::string advice;
  /// A shell command; empty if there is none.
  std::string next;
};

struct Summary {
  static constexpr int present_version = 1;

  int version = present_version;
  /// For people, and as a shell would take it.
  std::string target;
  /// Such as "exit status 0"; empty if it was not launched.
  std::string ending;
  double duration_ms = 0;
  /// The weightiest first. There is always one.
  std::vector<Verdict> verdicts;
  /// In their plans' order.
  std::vector<Row> steps;
  /// Runs, requests, calls, kernels, transfers and programs, the longest first.
  std::vector<Row> tasks;
  std::vector<ThreadTimes> threads;
  int64_t threads_started = 0;
  std::optional<Throttling> throttling;
  std::optional<Offload> offload;
  std::vector<Roof> roofs;
  std::vector<MetricTotal> metrics;
  std::vector<Unavailable> unavailable;
  Overhead overhead;
};

/// As JSON, on one line. `<` is escaped, so that it can stand in a page.
std::string summary_text(const Summary& summary);
/// Throws if it is damaged, or from a later release.
Summary read_summary(std::string_view text);
/// A JSON string, likewise.
std::string json_string(std::string_view text);

}  // namespace keener::profile
