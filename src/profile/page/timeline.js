/* global byId, element, numberText, showTip, timeText */
/* exported Timeline */

const COLOURS = {
  running: "#4a9d5b", waiting: "#d9534f", request: "#b569b8", run: "#8795a5", step: "#3f86d0",
  call: "#c9932b", kernel: "#7a68d1", transfer: "#e0773a", program: "#2aa198", metric: "#5f9ea8",
};
const ROW = 20;
const RULER = 22;
const NAMES = 250;
const MOST_ROWS_IN_VIEW = 26;
const MOST_ARROWS = 150;
const NARROWEST_VIEW = 200;

/** The first index from `low` up to `high` for which `isPast`, once true, is true. */
function firstPast(low, high, isPast) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** A drawing costs a search for each pixel of each row in view, however many spans there are. */
class Timeline {
  constructor(data, duration) {
    Object.assign(this, { data, duration, canvas: byId("timeline"), top: 0, pointed: -1 });
    this.readSpans();
    this.arrangeRows();
    this.height = RULER + ROW * Math.min(this.rows.length, MOST_ROWS_IN_VIEW);
    this.canvas.style.height = `${this.height}px`;
    const kinds = new Set(data.subjects.map((subject) => subject.kind));
    for (const kind of Object.keys(COLOURS).filter((one) => kinds.has(one))) {
      const key = element("span", {}, [kind === "waiting" ? "waiting for a CPU" : kind]);
      key.style.borderLeftColor = COLOURS[kind];
      byId("legend").append(key);
    }
    byId("legend").append("A thread with no state is asleep.");
    this.listen();
    this.show(0, duration);
  }

  readSpans() {
    const { gaps, lengths, causes } = this.data;
    this.starts = new Float64Array(gaps.length);
    // The length of all the spans before each, for how much of a pixel is covered.
    this.totals = new Float64Array(gaps.length + 1);
    this.effects = new Int32Array(gaps.length).fill(-1);
    for (let span = 0, start = 0; span < gaps.length; ++span) {
      this.starts[span] = start += gaps[span];
      this.totals[span + 1] = this.totals[span] + lengths[span];
      if (causes[span] >= 0) this.effects[causes[span]] = span;
    }
  }

  arrangeRows() {
    const groups = new Map();
    const add = (row) => {
      if (!groups.has(row.group)) groups.set(row.group, []);
      groups.get(row.group).push(row);
    };
    let end = 0;
    this.lanes = this.data.lanes.map((lane) => ({ ...lane, begin: end, end: end += lane.count }));
    this.lanes.forEach(add);
    for (const series of this.data.series) {
      const most = series.values.reduce((a, b) => Math.max(a, b), series.unit === "%" ? 100 : 0);
      add({ ...series, most });
    }
    // A crowd of helper processes must not push the devices out of sight.
    const hasOnlyStates = ([, rows]) => rows.every((row) => row.count
      && ["running", "waiting"].includes(this.subjectOf(row.begin).kind));
    this.rows = [...groups].sort((a, b) => hasOnlyStates(a) - hasOnlyStates(b))
      .flatMap(([name, rows]) => [{ name, isHeading: true }, ...rows]);
    this.rows.forEach((row, index) => { row.index = index; });
  }

  listen() {
    const { canvas } = this;
    const zoomInMiddle = (factor) => () => this.zoom(factor, (this.from + this.to) / 2);
    const commands = {
      "+": zoomInMiddle(0.5), "=": zoomInMiddle(0.5), "-": zoomInMiddle(2),
      ArrowLeft: () => this.move(80, 0), ArrowRight: () => this.move(-80, 0),
      ArrowUp: () => this.move(0, 3 * ROW), ArrowDown: () => this.move(0, -3 * ROW),
    };
    byId("zoom-in").onclick = commands["+"];
    byId("zoom-out").onclick = commands["-"];
    byId("zoom-all").onclick = () => this.show(0, this.duration);
    canvas.onkeydown = (event) => {
      if (!commands[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      commands[event.key]();
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (event.offsetX < NAMES) return this.move(0, -event.deltaY);
      this.move(-event.deltaX, 0);
      return this.zoom(1.002 ** event.deltaY, this.timeAt(event.offsetX));
    }, { passive: false });
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) =>
      (event.buttons ? this.move(event.movementX, event.movementY) : this.point(event));
    canvas.onpointerleave = (event) => showTip(event, "");
    window.addEventListener("resize", () => this.drawSoon());
  }

  get perPixel() { return (this.to - this.from) / Math.max(this.canvas.clientWidth - NAMES, 1); }
  timeAt(x) { return this.from + (x - NAMES) * this.perPixel; }
  xOf(time) { return NAMES + (time - this.from) / this.scale; }
  yOf(row) { return RULER + row.index * ROW - this.top; }
  endOf(span) { return this.starts[span] + this.data.lengths[span]; }
  subjectOf(span) { return this.data.subjects[this.data.subjectOf[span]]; }

  laneOf(span) {
    return this.lanes[firstPast(0, this.lanes.length, (at) => this.lanes[at].end > span)];
  }

  firstAfter(lane, time) {
    return firstPast(lane.begin, lane.end, (span) => this.endOf(span) > time);
  }

  show(from, length) {
    const kept = Math.min(Math.max(length, NARROWEST_VIEW), this.duration);
    this.from = Math.min(Math.max(from, 0), this.duration - kept);
    this.to = this.from + kept;
    const precision = kept / 100;
    byId("view").textContent = `${timeText(kept)} from ${timeText(this.from, precision)}`;
    this.drawSoon();
  }

  zoom(factor, around) {
    const length = Math.max((this.to - this.from) * factor, NARROWEST_VIEW);
    this.show(around - ((around - this.from) * length) / (this.to - this.from), length);
  }

  move(right, down) {
    const hidden = RULER + ROW * this.rows.length - this.height;
    this.top = Math.min(Math.max(this.top - down, 0), hidden);
    this.show(this.from - right * this.perPixel, this.to - this.from);
  }

  point(event) {
    const row = this.rows[Math.floor((event.offsetY - RULER + this.top) / ROW)];
    const [early, late] = [this.timeAt(event.offsetX - 1), this.timeAt(event.offsetX + 1)];
    let text = row && event.offsetX < NAMES ? row.name : "";
    this.pointed = -1;
    if (row && row.values && !text) {
      const at = firstPast(0, row.ends.length, (index) => row.ends[index] > early);
      if (row.starts[at] <= late) text = `${row.name}: ${numberText(row.values[at])} ${row.unit}`;
    } else if (row && row.count && !text) {
      const span = this.firstAfter(row, early);
      if (span < row.end && this.starts[span] <= late) text = this.describe(this.pointed = span);
    }
    showTip(event, text);
    this.drawSoon();
  }

  describe(span) {
    const { kind, name, note, isModelled } = this.subjectOf(span);
    const [amount, other] = [numberText(this.data.amounts[span]), this.data.otherTimes[span]];
    const facts = {
      kernel: `${amount} work-items, queued for ${timeText(other)}`,
      transfer: `${amount} bytes, queued for ${timeText(other)}`,
      request: `queued for ${timeText(other)}`,
      program: `${amount} modelled cycles`,
      step: other < 0 ? "" : `${timeText(other)} ${isModelled ? "modelled" : "on the device"}`,
    };
    const when = `${timeText(this.data.lengths[span])}, from ${timeText(this.starts[span], 1000)}`;
    return [name, when, facts[kind], note].filter(Boolean).join("\n");
  }

  drawSoon() {
    this.frame = this.frame || requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  draw() {
    const { canvas } = this;
    this.width = canvas.clientWidth;
    this.scale = this.perPixel;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    const pen = this.pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    const style = getComputedStyle(canvas);
    this.colour = (name) => style.getPropertyValue(`--${name}`);

    const first = Math.floor(this.top / ROW);
    const rows = this.rows.slice(first, first + MOST_ROWS_IN_VIEW + 1);
    const tasks = [];
    for (const row of rows) {
      if (row.isHeading) this.box(this.colour("panel"), 0, this.yOf(row), this.width, ROW);
      if (row.values) this.drawSeries(row);
      if (row.count) this.drawLane(row, tasks);
    }
    const { pointed } = this;
    const pointedTask = this.data.causes[pointed] >= 0 ? pointed : this.effects[pointed];
    if (tasks.length <= MOST_ARROWS) for (const task of tasks) this.drawArrow(task, "quiet");
    if (pointedTask >= 0) this.drawArrow(pointedTask, "ink");
    for (const row of rows) this.drawName(row);
    this.drawRuler();
  }

  box(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  /** As much of it as fits. */
  write(text, colour, x, y, room) {
    const letters = Math.floor(room / 6.2);
    if (letters < 3) return;
    this.pen.fillStyle = colour;
    this.pen.fillText(text.length > letters ? `${text.slice(0, letters - 1)}…` : text, x, y + 14);
  }

  /** Adds the tasks that it draws to `tasks`. */
  drawLane(lane, tasks) {
    const y = this.yOf(lane);
    let span = this.firstAfter(lane, this.from);
    while (span < lane.end && this.starts[span] < this.to) {
      const { kind, name } = this.subjectOf(span);
      const left = Math.max(this.xOf(this.starts[span]), NAMES);
      const width = Math.min(this.xOf(this.endOf(span)), this.width) - left;
      if (this.data.causes[span] >= 0) tasks.push(span);
      if (width >= 1) {
        this.box(COLOURS[kind], left, y + 2, width > 3 ? width - 0.5 : width, ROW - 4);
        if (kind !== "running") this.write(name, "#fff", left + 3, y, width - 6);
        ++span;
        continue;
      }
      // All that end within this pixel are one mark, as dark as they fill it.
      const pixelEnd = this.from + (Math.floor(left) + 1 - NAMES) * this.scale;
      const next = Math.max(this.firstAfter(lane, pixelEnd), span + 1);
      const filled = (this.totals[next] - this.totals[span]) / this.scale;
      this.pen.globalAlpha = Math.min(0.3 + filled, 1);
      this.box(COLOURS[kind], Math.floor(left), y + 2, 1, ROW - 4);
      this.pen.globalAlpha = 1;
      span = next;
    }
  }

  drawSeries(row) {
    const bottom = this.yOf(row) + ROW - 1;
    for (let x = NAMES; x < this.width; ++x) {
      const time = this.from + (x - NAMES) * this.scale;
      const at = firstPast(0, row.ends.length, (index) => row.ends[index] > time);
      if (!(row.starts[at] <= time + this.scale) || row.most <= 0) continue;
      const height = ((ROW - 3) * row.values[at]) / row.most;
      this.box(COLOURS.metric, x, bottom - height, 1, height);
    }
  }

  drawArrow(task, colour) {
    const { pen } = this;
    const placeOf = (span) => [this.xOf(this.starts[span]), this.yOf(this.laneOf(span)) + ROW / 2];
    const [[fromX, fromY], [x, y]] = [placeOf(this.data.causes[task]), placeOf(task)];
    const angle = Math.atan2(y - fromY, x - fromX);
    pen.strokeStyle = this.colour(colour);
    pen.beginPath();
    pen.moveTo(fromX, fromY);
    for (const turn of [0.45, -0.45]) {
      pen.lineTo(x, y);
      pen.lineTo(x - 6 * Math.cos(angle + turn), y - 6 * Math.sin(angle + turn));
    }
    pen.stroke();
  }

  drawName(row) {
    const y = this.yOf(row);
    this.box(this.colour(row.isHeading ? "panel" : "paper"), 0, y, NAMES, ROW);
    const [colour, indent, room] = row.isHeading ? ["ink", 6, this.width] : ["quiet", 16, NAMES];
    this.write(row.name, this.colour(colour), indent, y, room - indent);
  }

  drawRuler() {
    this.box(this.colour("paper"), 0, 0, this.width, RULER);
    const least = 120 * this.scale;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    for (let mark = Math.ceil(this.from / step); mark * step < this.to; ++mark) {
      const x = this.xOf(mark * step);
      this.box(this.colour("rule"), x, 4, 1, RULER - 4);
      this.write(timeText(mark * step, step), this.colour("quiet"), x + 4, 1, 116);
    }
    const all = ROW * this.rows.length;
    const inView = this.height - RULER;
    if (all <= inView) return;
    this.box(this.colour("quiet"), 0, RULER + (this.top / all) * inView, 3, inView ** 2 / all);
  }
}
