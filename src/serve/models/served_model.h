#pragma once

#include <map>
#include <memory>
#include <string>

#include "serve/models/signature.h"
#include "serve/schedule/job.h"
#include "serve/statistics.h"

namespace inference {
class ModelConfig;
}

namespace keener::serve {

/// What a configuration says of the requests of one priority.
struct QueueRules {
  /// The longest that one may wait for its run to start.
  std::optional<Duration> timeout;
  bool heeds_request_timeout = true;
  /// Timeouts only order the work, and never refuse it.
  bool runs_late_requests = false;
  std::size_t most_waiting = 0;
};

struct Priorities {
  /// 0 if any is allowed.
  std::uint64_t levels = 0;
  std::uint64_t usual = usual_priority;
  QueueRules usual_rules;
  std::map<std::uint64_t, QueueRules> rules;
};

/// One version of a model, loaded and warm. Requests hold on to it, so a reload disturbs none.
struct ServedModel {
  std::string name;
  /// In the profiler's log, if there is one.
  TraceText traced_name = 0;
  std::string version;
  std::shared_ptr<Runnable> runnable;
  Signature signature;
  Priorities priorities;
  /// Complete, as clients get it.
  std::shared_ptr<const inference::ModelConfig> config;
  /// The most rows that requests may make up together; 1 where that does not pay or is not safe.
  std::int64_t merged_rows = 1;
  std::shared_ptr<ModelTally> tally;
};

}  // namespace keener::serve
