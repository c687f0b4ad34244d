// Reading a plan as sites.
#pragma once

#include <vector>

#include "runtime/plan.h"
#include "tune/rig.h"

namespace keener {

struct SurveyedPlan {
  Survey survey;
  /// For each site. They point into the plan.
  std::vector<const Workload*> workloads;
};

/// `plan` was made for `device` from `graph`.
SurveyedPlan survey_plan(const Plan& plan, const SizedGraph& graph, const Device& device);

/// Null if it has none with that key.
const Site* find_site(const Survey& survey, std::string_view key);

[[nodiscard]] inline bool is_subgraph(const Site& site) {
  return site.op == pipeline_op || site.op == fusion_op || site.op == batch_slices_op;
}

}  // namespace keener
