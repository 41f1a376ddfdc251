// One chart of values against time. Each sample is held until the next, as the legend reads it.

const LEFT = 52, RIGHT = 6, BOTTOM = 18, TOP = 7;
const DASHES = [[], [7, 3], [2, 2], [9, 3, 2, 3], [4, 4], [12, 3], [1, 3], [6, 2, 1, 2, 1, 2]];
const SECOND_DASH = [6, 4];
const USUAL_STYLES = new Map([["realised", 0], ["true", 0], ["commanded", 1], ["demanded", 2], ["setpoint", 3]]);
const FARTHEST_LIMIT = 30;  // times the data's own size: a limit beyond that would flatten the line

// Each label gets a colour and a dash of its own, and keeps them from chart to chart.
// Where two runs are `compared`, a label has one colour in both, and only the second run is dashed.
function styleLines(lines, vehicles, compared) {
  const usual = (label) => (vehicles.includes(label) ? vehicles.indexOf(label) : USUAL_STYLES.get(label));
  const numbers = new Map(lines.map(({ label }) => [label, usual(label)]));
  for (const [label, given] of numbers) {
    let number = 0;
    while ([...numbers.values()].includes(number)) number++;
    numbers.set(label, given ?? number);
  }
  return lines.map((line) => {
    const number = numbers.get(line.label);
    const color = (line.dots && { hit: HIT, miss: MISS }[line.label]) || COLORS[number % COLORS.length];
    const own = DASHES[(number + Math.floor(number / COLORS.length)) % DASHES.length];
    const dash = compared ? (line.second ? SECOND_DASH : []) : own;
    return { ...line, number, color, dash, hollow: line.second || (line.dots && line.label === "miss") };
  }).sort((a, b) => a.number - b.number);
}

function swatchOf({ dots, hollow, color, dash }) {
  const [swatch, shape] = ["svg", dots ? "circle" : "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  const look = dots
    ? { cx: 10, cy: 4.5, r: 3, fill: hollow ? "none" : color, "stroke-width": 1.5 }
    : { d: "M0 4.5h20", "stroke-dasharray": dash.join(" ") || "none", "stroke-width": 2 };
  for (const [name, value] of Object.entries({ ...look, stroke: color })) shape.setAttribute(name, value);
  swatch.classList.add("swatch");
  swatch.append(shape);
  return swatch;
}

function limitText({ min, max }) {
  return [min !== null && `at least ${min}`, max !== null && `at most ${max}`].filter(Boolean).join(", ");
}

class TimeChart {
  // `twin` is the same chart of a second run. `view` has the timeline, the run and the hidden lines.
  constructor(parent, chart, twin, view) {
    Object.assign(this, { chart, twin, view, timeline: view.timeline, visible: true, drawn: "", left: LEFT });
    const dots = chart.style === "dots", own = (from, second) => [...from?.lines.values() ?? []]
      .map((data) => ({ data, label: data.label, second, dots }));
    this.lines = styleLines([...own(chart, false), ...own(twin, true)], view.run.vehicleNames(), Boolean(view.other));
    this.figure = element("figure", parent);
    if (chart.check !== null) this.figure.id = `check-${chart.check}`;
    this.makeCaption();
    const plot = element("div", this.figure, "", "plot");
    this.canvas = Object.assign(element("canvas", plot), { tabIndex: 0 });
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `${chart.title} against time. The arrow keys step, and + and - zoom.`);
    this.cursor = element("div", plot, "", "cursor");
    this.band = Object.assign(element("div", plot, "", "band"), { hidden: true });
    this.listen();
  }

  get check() {
    const [run, chart] = this.chart.lines.size ? [this.view.run, this.chart] : [this.view.other, this.twin];
    return chart.check === null ? undefined : run.checks.find(({ number }) => number === chart.check);
  }

  makeCaption() {
    const { chart, view } = this, caption = element("figcaption", this.figure);
    element("b", caption, chart.unit ? `${chart.title}, ${chart.unit}` : chart.title);
    this.remark = element("span", caption, "", "hint");
    const legend = element("span", caption, "", "legend");
    for (const line of this.lines) {
      const name = line.second ? `${line.label} (B)` : line.label;
      const item = Object.assign(element("button", legend), { type: "button", title: "Hide or show this line" });
      item.append(swatchOf(line));
      element("span", item, `${name} `);
      Object.assign(line, { key: `${chart.rank} ${name}`, readout: element("span", item, "", "value") });
      item.setAttribute("aria-pressed", !view.hidden.has(line.key));
      item.onclick = () => {
        if (!view.hidden.delete(line.key)) view.hidden.add(line.key);
        item.setAttribute("aria-pressed", !view.hidden.has(line.key));
        this.drawn = "";
        view.changed();
      };
    }
  }

  listen() {
    const { canvas, timeline, band } = this;
    let beforeClicks = timeline.time, clickedAt = -Infinity;
    const inside = (x) => clamp(x, this.left, canvas.clientWidth - RIGHT);
    watchPointers(canvas, {
      click: ({ x }, event) => {
        if (event.timeStamp - clickedAt > 500) beforeClicks = timeline.time;
        clickedAt = event.timeStamp;
        timeline.seek(this.timeAt(inside(x)));
      },
      drag: (start, _, { x }) => {
        const [low, high] = extent([inside(start.x), inside(x)]);
        Object.assign(band.style, { left: `${low}px`, width: `${high - low}px` });
        band.hidden = false;
      },
      drop: (start, { x }) => {
        const [from, to] = extent([this.timeAt(inside(start.x)), this.timeAt(inside(x))]);
        band.hidden = true;
        if (Math.abs(x - start.x) > CLICK_REACH) timeline.show(from, to - from);
      },
      cancel: () => { band.hidden = true; },
      pinch: ({ x }, factor, shift) => {
        timeline.show(timeline.from + this.timeAt(x - shift.x) - this.timeAt(x), timeline.to - timeline.from);
        timeline.zoomAbout(this.timeAt(inside(x)), factor);
      },
    });
    canvas.ondblclick = () => timeline.unzoom(beforeClicks);
    canvas.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      timeline.zoomAbout(this.timeAt(inside(event.offsetX)), wheelZoom(event));
    };
    canvas.onkeydown = (event) => timeline.takeKey(event);
  }

  timeAt(x) {
    const { from, to } = this.timeline;
    return from + (x - this.left) / (this.width - this.left - RIGHT) * (to - from);
  }

  xOf(time) {
    const { from, to } = this.timeline;
    return this.left + (time - from) / (to - from) * (this.width - this.left - RIGHT);
  }

  // Redraws the lines if `version` is new, and moves the cursor.
  draw(version) {
    if (this.drawn !== version) this.layOut();
    this.drawn = version;
    const { time, from, to } = this.timeline;
    this.cursor.hidden = time < from - SAME_TIME || time > to + SAME_TIME;
    this.cursor.style.transform = `translateX(${this.xOf(time).toFixed(1)}px)`;
    for (const { data, life, readout, dots } of this.lines) {
      const i = indexAt(data.t, time), stale = i < 0 || (!dots && time - data.t[i] > life);
      const between = data.of > data.t.length && Math.abs(data.t[i] - time) > SAME_TIME;
      setText(readout, stale ? "" : `${between ? "≈" : ""}${figure(data.v[i])}`);
    }
  }

  layOut() {
    const { check } = this;
    this.figure.classList.toggle("quiet", Boolean(check?.passed) && check.value === 0 && !this.twin);
    const { pen, width, height } = blank(this.canvas), { from, to } = this.timeline;
    const shown = this.lines.filter((line) => !this.view.hidden.has(line.key));
    for (const line of this.lines) {
      const { t } = line.data, first = indexAt(t, from);
      line.life = lifeOf(t);
      const held = first >= 0 && (line.dots ? t[first] >= from : from - t[first] <= line.life);
      Object.assign(line, { first: first + !held, end: indexAt(t, to) + 1 });
    }
    const [low, high] = this.range(shown, check), values = ticks(low, high, height / 27);
    const label = (value) => (value && Math.abs(value) < 1e-4 ? value.toExponential() : String(value));
    this.width = width;
    this.left = Math.max(LEFT, ...values.map((value) => pen.measureText(label(value)).width + 7));
    const yOf = (value) => TOP + (high - value) / (high - low) * (height - TOP - BOTTOM);
    Object.assign(pen, { fillStyle: theme.faint, textAlign: "right" });
    for (const value of values) {
      stroke(pen, theme.rule, 1, [[this.left, yOf(value)], [width - RIGHT, yOf(value)]]);
      pen.fillText(label(value), this.left - 5, yOf(value) + 4);
    }
    pen.textAlign = "center";
    for (const time of ticks(from, to, (width - this.left) / (60 + 7 * String(Math.round(to)).length))) {
      const text = `${time} s`, x = this.xOf(time);
      stroke(pen, theme.rule, 1, [[x, height - BOTTOM], [x, height - BOTTOM + 4]]);
      pen.fillText(text, Math.min(x, width - pen.measureText(text).width / 2), height - 3);
    }
    pen.save();
    pen.beginPath();
    pen.rect(this.left - 1, 0, width, height - BOTTOM);
    pen.clip();
    if (check) this.drawRule(pen, check, yOf, height - BOTTOM);
    for (const line of shown.toReversed()) this.drawLine(pen, line, yOf);
    if (check?.worst && check.worst.value !== null) {
      ring(pen, check.passed ? theme.ink : theme.fail, this.xOf(check.worst.time), yOf(check.worst.value), 5.5);
    }
    pen.restore();
    setText(this.remark, this.remarks(check));
  }

  range(lines, check) {
    let range = lines.reduce((found, { data, first, end }) => extent(data.v, found, first, end), undefined) ?? extent([]);
    const [least, most] = range, size = Math.max(Math.abs(least), Math.abs(most));
    const near = (limit) => typeof limit === "number" && !(size && Math.abs(limit) > FARTHEST_LIMIT * size);
    range = extent([check?.min, check?.max].filter(near), range);
    const [low, high] = range[0] <= range[1] ? range : [0, 0];
    const flat = high - low <= 1e-6 * Math.abs(high) + 1e-12;
    if (flat && Math.abs(high) < 1e-9) return [-0.15, 1.05];
    const margin = flat ? 0.1 * Math.abs(high) : 0.08 * (high - low);
    return [low - margin, high + margin];
  }

  remarks(check) {
    const thinned = this.lines.find(({ data }) => data.of > data.t.length)?.data;
    const windowed = check && (check.after > 0 || check.until !== null);
    return [
      this.chart.subject,
      check && (limitText(check) || "no limit"),
      windowed && `from ${check.after} s${check.until === null ? "" : ` to ${check.until} s`}`,
      check?.only_last && limitText(check) && "only the last value counts",
      thinned && `thinned to ${thinned.t.length} of ${thinned.of} samples, with their peaks`,
    ].filter(Boolean).join(" · ");
  }

  // Shades the times that a check does not look at, and the values that it forbids.
  drawRule(pen, { after, until, min, max }, yOf, bottom) {
    const edge = this.width - RIGHT, within = (time) => clamp(this.xOf(time), this.left, edge);
    const opens = within(after), closes = within(until ?? Infinity);
    for (const [left, right] of [[this.left, opens], [closes, edge]]) {
      pen.fillStyle = "#8893a330";
      pen.fillRect(left, 0, right - left, bottom);
      pen.fillStyle = theme.faint;
      if (right - left > 84) pen.fillText("not checked", (left + right) / 2, 12);
    }
    for (const [limit, side] of [[min, bottom], [max, 0]]) {
      if (limit === null) continue;
      const y = clamp(yOf(limit), -9, bottom + 9);
      pen.fillStyle = "#d93a4a18";
      pen.fillRect(opens, side, closes - opens, y - side);
      stroke(pen, MISS, 1, [[opens, y], [closes, y]], [5, 3]);
    }
  }

  drawDot(pen, { hollow, color }, x, y) {
    if (hollow) ring(pen, color, x, y, 3, 1.5); else dot(pen, color, x, y, 3);
  }

  // Samples that share a column of pixels are drawn as one upright stroke.
  drawLine(pen, line, yOf) {
    const { data: { t, v }, first, end, life } = line;
    if (line.dots || t.length === 1) {
      for (let i = first; i < end; i++) this.drawDot(pen, line, this.xOf(t[i]), yOf(v[i]));
      return;
    }
    const origin = this.xOf(0), pace = this.xOf(1) - origin;
    pen.beginPath();
    for (let i = first; i < end;) {
      const x = Math.max(origin + pace * t[i], this.left - 2), opening = i;
      let low = v[i], high = v[i];
      while (++i < end && origin + pace * t[i] < x + 1) {
        low = Math.min(low, v[i]);
        high = Math.max(high, v[i]);
      }
      const rising = v[i - 1] >= v[opening], last = yOf(v[i - 1]);
      if (opening === first || t[opening] - t[opening - 1] > life) pen.moveTo(x, yOf(v[opening]));
      if (low < high) {
        pen.lineTo(x, yOf(rising ? low : high));
        pen.lineTo(x, yOf(rising ? high : low));
      }
      pen.lineTo(x, last);
      const next = t[i] - t[i - 1] <= life ? Math.min(origin + pace * t[i], this.width - RIGHT) : x + 1.5;
      if (next - x > 3 || !(t[i] - t[i - 1] <= life)) pen.lineTo(next, last);
    }
    const thin = line.dash.length || this.lines.length > 4;  // one pixel is several times quicker to draw
    strokePath(pen, line.color, thin ? 1 : 1.7, line.dash);
  }
}
