// Ties the controls, the map and the charts to one time.

const byId = (id) => document.getElementById(id);
const drawing = JSON.parse(byId("drawing").textContent);
const [start, last] = extent(drawing.tracks.flatMap((track) => [track.t[0], track.t.at(-1)]));
const end = Math.max(last, start + 0.01);
const slider = Object.assign(byId("time"), { min: start, max: end, value: start });
const map = new TopView(byId("map"), drawing, redraw);
let charts = [], playedAt = null;

const view = {
  from: start,
  to: end,
  seek(time) {
    slider.value = time;
    redraw();
  },
  zoom(from, to) {
    if (Math.min(to, end) - Math.max(from, start) < 0.005) return;
    Object.assign(view, { from: Math.max(from, start), to: Math.min(to, end) });
    layOut();
  },
  colorOf: (name) => map.color({ name }),
};

function redraw() {
  const time = Number(slider.value), vehicle = map.vehicles[byId("subject").selectedIndex];
  byId("clock").textContent = `${time.toFixed(2)} s`;
  map.draw(time, byId("follow").checked && vehicle);
  for (const chart of charts) chart.draw(time);
  if (vehicle) {
    const { x, y, yaw } = poseAt(vehicle, time);
    byId("pose").textContent = `${vehicle.name}: x ${x.toFixed(2)} m, y ${y.toFixed(2)} m, yaw ${yaw.toFixed(3)} rad`;
  }
}

function layOut() {
  for (const chart of charts) chart.layOut();
  redraw();
}

function showCharts() {
  const holder = byId("charts"), grids = new Map();
  holder.replaceChildren();
  const isShown = (chart) => chart.section === "Shots" || ["", byId("subject").value].includes(chart.subject);
  charts = drawing.charts.filter(isShown).map((chart) => {
    if (!grids.has(chart.section)) {
      element("h2", holder, chart.section);
      grids.set(chart.section, element("div", holder, "", "grid"));
    }
    return new TimeChart(grids.get(chart.section), chart, view);
  });
  layOut();
}

function setPlaying(playing) {
  playedAt = playing ? performance.now() : null;
  byId("play").textContent = playing ? "Pause" : "Play";
  if (playing) requestAnimationFrame(advance);
}

function advance() {
  if (playedAt === null) return;
  const now = performance.now();
  view.seek(Number(slider.value) + (now - playedAt) / 1000 * byId("pace").value);
  playedAt = now;
  if (Number(slider.value) >= end) setPlaying(false); else requestAnimationFrame(advance);
}

for (const { name } of map.vehicles) element("option", byId("subject"), name).value = name;
for (const button of document.querySelectorAll("[data-time]")) button.onclick = () => view.seek(button.dataset.time);
byId("play").onclick = () => {
  if (playedAt === null && Number(slider.value) >= end) slider.value = start;
  setPlaying(playedAt === null);
};
byId("follow").onchange = ({ target }) => {
  if (target.checked) map.closeIn(byId("subject").value); else map.fit();
  redraw();
};
byId("subject").onchange = showCharts;
slider.oninput = redraw;
addEventListener("resize", layOut);
matchMedia("(prefers-color-scheme: dark)").onchange = layOut;
showCharts();
