/* global byId, numberText, showTip */
/* exported showRooflines */

const PLOT = { width: 660, height: 320, left: 52, right: 12, top: 24, bottom: 38 };
const MOST_POINTS = 2000;

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

/** Whole powers of ten around `values`, laid from pixel `from` to pixel `to`. */
function logarithmicAxis(values, from, to) {
  const low = Math.floor(Math.log10(Math.min(...values)));
  const high = Math.max(Math.ceil(Math.log10(1.5 * Math.max(...values))), low + 1);
  return {
    least: 10 ** low,
    most: 10 ** high,
    marks: Array.from({ length: high - low + 1 }, (_, at) => 10 ** (low + at)),
    place: (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from),
  };
}

function sizeText(bytes) {
  return bytes >= 2 ** 20 ? `${bytes / 2 ** 20} MiB` : `${bytes / 2 ** 10} KiB`;
}

function rooflineOf(roof, steps) {
  const points = steps.map((step) => ({
    step, intensity: step.operations / step.bytes, rate: step.operations / step.mean_ms / 1e6,
  }));
  const peaks = Object.entries(roof.gigaoperations).filter(([, peak]) => peak > 0);
  const highest = Math.max(...peaks.map(([, peak]) => peak));
  const traffic = [...new Set([roof.traffic[0], roof.traffic[roof.traffic.length - 1]])];
  const ridges = traffic.map((one) => highest / one.gigabytes);
  const x = logarithmicAxis([...points.map((point) => point.intensity), ...ridges, ridges[0] / 8],
    PLOT.left, PLOT.width - PLOT.right);
  const y = logarithmicAxis([...points.map((point) => point.rate), highest, highest / 8],
    PLOT.height - PLOT.bottom, PLOT.top);

  const plot = shape("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img" });
  const line = (kind, x1, y1, x2, y2) => plot.append(shape("line",
    { class: kind, x1: x.place(x1), y1: y.place(y1), x2: x.place(x2), y2: y.place(y2) }));
  const label = (left, top, anchor, text, turn = 0) => plot.append(shape("text",
    { transform: `translate(${left} ${top}) rotate(${turn})`, "text-anchor": anchor }, text));
  for (const mark of x.marks) {
    line("grid", mark, y.least, mark, y.most);
    label(x.place(mark), y.place(y.least) + 14, "middle", numberText(mark));
  }
  for (const mark of y.marks) {
    line("grid", x.least, mark, x.most, mark);
    label(PLOT.left - 5, y.place(mark) + 4, "end", numberText(mark));
  }
  const threads = roof.device === "cpu" ? `, ${roof.threads} thread(s)` : "";
  const timing = steps[0].timing === "modelled" ? ", modelled" : "";
  label(PLOT.left, 12, "start", `${roof.device}${threads}${timing}: 10⁹ operations a second`);
  label(PLOT.width / 2, PLOT.height - 6, "middle", "operations for each byte");

  for (const [arithmetic, peak] of peaks) {
    line("roof", peak / traffic[0].gigabytes, peak, x.most, peak);
    label(x.place(x.most) - 4, y.place(peak) - 5, "end", `${arithmetic}: ${numberText(peak)}`);
  }
  const slope = Math.atan2(y.place(10) - y.place(1), x.place(10) - x.place(1)) * 180 / Math.PI;
  for (const [index, { size, gigabytes }] of traffic.entries()) {
    const start = Math.max(x.least, y.least / gigabytes);
    line("roof", start, start * gigabytes, highest / gigabytes, highest);
    // Above the fastest and below the slowest, since the two may lie close.
    label(x.place(start) + 14, y.place(start * gigabytes) + (index === 0 ? -11 : 9), "start",
      `${numberText(gigabytes)} GB/s${size ? ` at ${sizeText(size)}` : ""}`, slope);
  }

  for (const { step, intensity, rate } of points) {
    const radius = 2.5 + 8 * Math.sqrt(step.total_ms / steps[0].total_ms);
    const dot = shape("circle", { cx: x.place(intensity), cy: y.place(rate), r: radius });
    dot.onpointermove = (event) => showTip(event, [`${step.name} ${step.detail}`,
      step.nodes.join(", "), `${numberText(step.mean_ms)} ms, at ${numberText(rate)}`].join("\n"));
    dot.onpointerleave = (event) => showTip(event, "");
    plot.append(dot);
  }
  return plot;
}

/** A dot's size tells its step's time. */
function showRooflines(summary) {
  for (const roof of summary.roofs) {
    const steps = summary.steps
      .filter((step) => step.device === roof.device)
      .filter((step) => step.compute_roof_share > 0 && step.bytes > 0)
      .sort((a, b) => b.total_ms - a.total_ms);
    if (steps.length > 0) byId("rooflines").append(rooflineOf(roof, steps.slice(0, MOST_POINTS)));
  }
  if (byId("rooflines").children.length > 0) return;
  byId("rooflines").append("Unavailable: only Keener's own steps tell their operations and bytes.");
}
