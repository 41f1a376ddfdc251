// One chart of values against time, with a cursor.

const LEFT = 50, BOTTOM = 18, TOP = 6;
const GAP = 10;  // a silence of this many usual intervals breaks a line
const LINE_COLORS = { realised: COLORS[0], true: COLORS[0], setpoint: COLORS[2], hit: HIT, miss: MISS };
const isTruth = (line) => line.label === "true" || line.label === "realised";

class TimeChart {
  // `view` holds the span that all charts show, and takes `seek(time)` and `zoom(from, to)`.
  constructor(parent, chart, view) {
    Object.assign(this, { chart, view });
    const figure = element("figure", parent), caption = element("figcaption", figure);
    element("b", caption, chart.unit ? `${chart.title}, ${chart.unit}` : chart.title);
    element("span", caption, chart.subject, "hint");
    const legend = element("span", caption, "", "legend");
    this.lines = chart.lines.map((line, index) => {
      const item = element("span", legend);
      const color = chart.subject ? LINE_COLORS[line.label] ?? COLORS[1] : view.colorOf(line.label, index);
      element("i", item).style.background = color;
      const intervals = line.t.slice(1).map((time, i) => time - line.t[i]).sort((a, b) => a - b);
      const gap = GAP * intervals[Math.floor(0.75 * intervals.length)] || Infinity;
      return { ...line, color, gap, readout: element("span", item) };
    }).sort((a, b) => isTruth(a) - isTruth(b));
    this.canvas = element("canvas", figure);
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `${chart.title} against time`);
    this.listen();
  }

  listen() {
    const { canvas, view } = this;
    const timeAt = (x) => view.from + (x - LEFT) / (canvas.clientWidth - LEFT) * (view.to - view.from);
    let pressed = 0;
    canvas.onpointerdown = (event) => { pressed = event.offsetX; canvas.setPointerCapture(event.pointerId); };
    canvas.onpointerup = ({ offsetX }) => {
      if (Math.abs(offsetX - pressed) < 6) view.seek(timeAt(offsetX));
      else view.zoom(...extent([timeAt(pressed), timeAt(offsetX)]));
    };
    canvas.ondblclick = () => view.zoom(-Infinity, Infinity);
  }

  left(time) {
    const { from, to } = this.view;
    return LEFT + (time - from) / (to - from) * (this.canvas.clientWidth - LEFT - 1);
  }

  // Draws the axes and lines, and keeps the picture, so that moving the cursor is cheap.
  layOut() {
    const { pen, width, height } = blank(this.canvas), { from, to } = this.view;
    const shown = (line) => [Math.max(indexAt(line.t, from), 0), indexAt(line.t, to) + 2];
    let [low, high] = extent(this.lines.flatMap((line) => line.v.slice(...shown(line))));
    const margin = 0.06 * (high - low) || 0.1 * Math.abs(high) || 1;
    [low, high] = [low - margin, high + margin];
    const top = (value) => TOP + (high - value) / (high - low) * (height - TOP - BOTTOM);
    pen.fillStyle = themed("--faint");
    pen.textAlign = "right";
    for (const value of ticks(low, high, 5)) {
      stroke(pen, themed("--rule"), 1, [[LEFT, top(value)], [width, top(value)]]);
      pen.fillText(value, LEFT - 5, top(value) + 4);
    }
    pen.textAlign = "center";
    for (const time of ticks(from, to, width / 80)) {
      pen.fillText(`${time} s`, Math.min(this.left(time), width - 18), height - 3);
    }
    pen.save();
    pen.beginPath();
    pen.rect(LEFT, 0, width, height - BOTTOM);
    pen.clip();
    for (const line of this.lines) this.drawLine(pen, line, ...shown(line), top);
    pen.restore();
    this.picture = width ? pen.getImageData(0, 0, this.canvas.width, this.canvas.height) : null;
  }

  drawLine(pen, { t, v, color, gap }, first, end, top) {
    const points = [[]];
    for (let i = first; i < Math.min(end, t.length); i++) {
      if (this.chart.style === "dots" || t[i] - t[i - 1] > gap) points.push([]);
      points.at(-1).push([this.left(t[i]), top(v[i])]);
    }
    for (const run of points) {
      if (run.length === 1) dot(pen, color, ...run[0], 2);
      else stroke(pen, color, 1.3, run);
    }
  }

  draw(time) {
    if (!this.picture) return;
    const pen = this.canvas.getContext("2d"), x = this.left(time);
    pen.putImageData(this.picture, 0, 0);
    if (x >= LEFT) stroke(pen, themed("--ink"), 1, [[x, 0], [x, this.canvas.clientHeight - BOTTOM]]);
    for (const { t, v, gap, label, readout } of this.lines) {
      const i = indexAt(t, time);
      readout.textContent = i < 0 || time - t[i] > gap ? label : `${label} ${v[i]}`;
    }
  }
}
