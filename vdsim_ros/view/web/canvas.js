// What the map and the charts share: colours, drawing, numbers and gestures.

const COLORS = ["#2f7ed8", "#e07020", "#1f9e6e", "#b04fd0", "#b8960c", "#12a4c4", "#d6559b", "#7a8699"];
const HIT = "#1f9e6e", MISS = "#d93a4a";
const SAME_TIME = 1e-7;  // s
const CLICK_REACH = 6;  // px that a pointer may move, and still click

const byId = (id) => document.getElementById(id);
const clamp = (number, low, high) => Math.min(Math.max(number, low), high);
const theme = {};

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  for (const name of ["ink", "faint", "rule", "card", "fail"]) theme[name] = style.getPropertyValue(`--${name}`);
}

function element(tag, parent, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Four significant digits, with no trailing zeros.
function figure(number) {
  const rounded = Number(number.toPrecision(4)), size = Math.abs(rounded);
  if (size < 1e-12) return "0";  // what is left of a decay
  return (size < 1e-4 || size >= 1e7) ? rounded.toExponential() : String(rounded);
}

// A cleared context that draws in CSS pixels.
function blank(canvas) {
  const width = canvas.clientWidth, height = canvas.clientHeight, pen = canvas.getContext("2d");
  const across = Math.round(width * devicePixelRatio), down = Math.round(height * devicePixelRatio);
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  Object.assign(pen, { font: "11px system-ui, sans-serif", lineJoin: "bevel", textAlign: "left" });
  return { pen, width, height };
}

function strokePath(pen, color, width, dash = []) {
  Object.assign(pen, { strokeStyle: color, lineWidth: width });
  pen.setLineDash(dash);
  pen.stroke();
  pen.setLineDash([]);
}

function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

function stroke(pen, color, width, points, dash) {
  trace(pen, points);
  strokePath(pen, color, width, dash);
}

function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function dot(pen, color, x, y, radius) {
  pen.fillStyle = color;
  circle(pen, x, y, radius);
  pen.fill();
}

function ring(pen, color, x, y, radius, width = 2) {
  circle(pen, x, y, radius);
  strokePath(pen, color, width);
}

// The last index whose time is not after `time`, or -1.
function indexAt(times, time) {
  let low = -1, high = times.length;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time + SAME_TIME) low = middle; else high = middle;
  }
  return low;
}

// The lowest and highest of some numbers, and of the range that was found so far.
function extent(numbers, [low, high] = [Infinity, -Infinity], first = 0, end = numbers.length) {
  for (let i = first; i < end; i++) {
    if (numbers[i] < low) low = numbers[i];
    if (numbers[i] > high) high = numbers[i];
  }
  return [low, high];
}

// At most `count` + 1 round numbers from low to high.
function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step), length = Math.floor(high / step) - first + 1;
  return Array.from({ length: length || 0 }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

// By how much a turn of the wheel zooms. A pinch on a touchpad comes as small turns with Ctrl.
function wheelZoom(event) {
  const pixels = event.deltaY * [1, 33, 400][event.deltaMode];
  return Math.exp(-clamp(pixels, -400, 400) * (event.ctrlKey && Math.abs(pixels) < 50 ? 0.01 : 0.002));
}

// Calls the handlers that are given, with points in the canvas's own pixels: press(point),
// click(point, event), drag(start, previous, point, event), drop(start, point), cancel(),
// and pinch(middle, factor, shift).
function watchPointers(canvas, handlers) {
  const down = new Map();
  let start = null, dragging = false;
  const pointOf = (event) => {
    const box = canvas.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  };
  const pair = () => {
    const [a, b] = down.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, apart: Math.hypot(a.x - b.x, a.y - b.y) || 1 };
  };
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    down.set(event.pointerId, pointOf(event));
    canvas.setPointerCapture(event.pointerId);
    [start, dragging] = [down.size === 1 ? pointOf(event) : null, false];
    if (start) handlers.press?.(start); else handlers.cancel?.();
  };
  canvas.onpointermove = (event) => {
    const previous = down.get(event.pointerId), point = pointOf(event);
    if (!previous) return;
    const before = down.size === 2 && pair();
    down.set(event.pointerId, point);
    if (before) {
      const after = pair();
      handlers.pinch(after, after.apart / before.apart, { x: after.x - before.x, y: after.y - before.y });
    } else if (start && (dragging || Math.hypot(point.x - start.x, point.y - start.y) > CLICK_REACH)) {
      handlers.drag(start, dragging ? previous : start, point, event);
      dragging = true;
    }
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!down.delete(event.pointerId) || !start) return;
    if (event.type === "pointercancel") handlers.cancel?.();
    else if (dragging) handlers.drop?.(start, pointOf(event));
    else handlers.click?.(start, event);
    start = null;
  };
}
