/* global Timeline, byId, element, numberText, showRooflines, showTable, timeText */

function showVerdicts(summary) {
  for (const { name, evidence, advice, next } of summary.verdicts) {
    byId("verdicts").append(element("div", { className: "verdict" }, [
      element("h3", {}, [name]),
      element("p", {}, [evidence]),
      element("p", { className: "quiet" }, [advice]),
      element("p", {}, [element("code", {}, [next])]),
    ]));
  }
}

function showOutline(summary) {
  const { target, ending, duration_ms: duration, overhead, threads_started: started } = summary;
  const share = (100 * (overhead.sampling_ms + overhead.tracing_ms)) / duration;
  byId("target").textContent = target;
  byId("outline").textContent = [
    timeText(1e6 * duration),
    ending,
    `${numberText(started)} thread(s) started`,
    `${numberText(overhead.events)} events`,
    `profiling took ${share.toFixed(2)}% of one CPU`,
    overhead.dropped > 0 && `${numberText(overhead.dropped)} events came after the data limit`,
  ].filter(Boolean).join(" · ");
}

function showTables(summary) {
  const percent = (share) => (share === null ? null : 100 * share);
  const allSteps = summary.steps.reduce((sum, step) => sum + step.total_ms, 0);
  showTable("steps", summary.steps, {
    "Step": (row) => row.name,
    "Detail": (row) => row.detail,
    "Nodes": (row) => row.nodes.join(", "),
    "Device": (row) => row.device + (row.timing === "measured" ? "" : `, ${row.timing}`),
    "Schedule": (row) => row.schedule,
    "Count": (row) => row.count,
    "Mean, ms": (row) => row.mean_ms,
    "Share, %": (row) => percent(row.total_ms / allSteps || 0),
    "Compute roof, %": (row) => percent(row.compute_roof_share),
    "Memory roof, %": (row) => percent(row.memory_roof_share),
  });
  showTable("tasks", summary.tasks, {
    "Name": (row) => row.name,
    "Kind": (row) => row.kind,
    "Device": (row) => row.device,
    "Count": (row) => row.count,
    "Total, ms": (row) => row.total_ms,
    "Mean, ms": (row) => row.mean_ms,
    "Most, ms": (row) => row.max_ms,
    "Mean queued, ms": (row) => row.queued_ms / row.count || null,
    "Mean bytes": (row) => row.bytes || null,
  });
  showTable("threads", summary.threads, {
    "Thread": (row) => `${row.name} ${row.tid}`,
    "Process": (row) => String(row.pid),
    "Running, ms": (row) => row.running_ms,
    "Waiting for a CPU, ms": (row) => row.waiting_ms,
    "Asleep, ms": (row) => row.asleep_ms,
    "Migrations": (row) => row.migrations,
  });
  showTable("metrics", summary.metrics, {
    "Device": (row) => row.device,
    "Metric": (row) => row.name,
    "Mean": (row) => (row.is_count ? null : row.value),
    "Highest": (row) => (row.is_count ? null : row.highest),
    "Total": (row) => (row.is_count ? row.value : null),
    "Unit": (row) => row.unit,
  });
  showTable("unavailable", summary.unavailable, {
    "What": (row) => row.what,
    "Why": (row) => row.reason,
  });
}

const profile = JSON.parse(byId("summary-data").textContent);
showOutline(profile);
showVerdicts(profile);
showRooflines(profile);
showTables(profile);
const timelineData = JSON.parse(byId("timeline-data").textContent);
window.timeline = new Timeline(timelineData, 1e6 * profile.duration_ms);
