// Ties the map, the charts and their controls to one time. The report and the live page are each one of these.

const STANDS_IN_FOR = { path_error: "Path", slot_error: "Formation" };  // a check, and the section that it replaces

class RunView {
  // `other` is a run to lay over it. While it is `moving`, only the charts in sight are drawn.
  // `rolling` charts are drawn only when they are `chartsDue`, for their span changes with every frame.
  // `drawn()` is called after each drawing, and `chosen()` when another vehicle is chosen.
  constructor(run, other, start, end) {
    Object.assign(this, { run, other, charts: [], hidden: new Set(), moving: false, frames: 0, edition: 0 });
    Object.assign(this, { drawn() {}, chosen() {}, following: false, trailBy: "", rolling: false, chartsDue: true });
    readTheme();
    this.subject = run.vehicleNames()[0];
    this.timeline = new Timeline(start, end, run.scenery.dt ?? 0.01, () => this.changed());
    this.map = new TopView(byId("map"), this);
    this.sight = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        const chart = this.charts.find(({ figure }) => figure === target);
        if (chart) chart.visible = isIntersecting;
      }
      this.chartsDue = true;
      this.changed();
    }, { rootMargin: "20px" });
    for (const name of run.vehicleNames()) element("option", byId("subject"), name).value = name;
    byId("subject").onchange = ({ target }) => this.choose(target.value);
    byId("follow").onchange = ({ target }) => (target.checked ? this.setFollowing(true) : this.fit());
    byId("fit").onclick = () => this.fit();
    byId("unzoom").onclick = () => this.timeline.showAll();
    byId("trail").onchange = ({ target }) => {
      this.trailBy = target.value;
      this.changed();
    };
    const restyle = () => {
      readTheme();
      this.edition++;
      this.changed();
    };
    const sizes = new ResizeObserver(restyle);
    for (const id of ["map", "charts"]) sizes.observe(byId(id));
    matchMedia("(prefers-color-scheme: dark)").onchange = restyle;
    addEventListener("pageshow", () => setTimeout(() => this.changed()));  // the browser may have refilled the controls
  }

  choose(name) {
    if (name !== this.subject && this.run.vehicleNames().includes(name)) {
      this.subject = name;
      this.chosen();
    }
    this.changed();
  }

  setFollowing(following) {
    this.following = following;
    if (following) this.map.closeIn(this.subject);
    this.changed();
  }

  fit() {
    this.setFollowing(false);
    this.map.fit();
  }

  // Shows the time, the vehicle and the place that decided a check.
  showCheck(check, run = this.run) {
    const { number, passed, unit, worst } = check, name = run === this.other ? `${check.name} (B)` : check.name;
    const { map, timeline } = this;
    this.choose(worst.vehicle);
    timeline.seek(worst.time);
    const track = run.vehicle(worst.vehicle), place = worst.x === undefined ? track && poseAt(track, worst.time) : worst;
    const text = worst.value === null ? name : `${name}: ${figure(worst.value)} ${unit}`;
    map.mark = place && { x: place.x, y: place.y, passed, text };
    if (place && !map.camera.shows(place.x, place.y, 20)) Object.assign(map.camera, { x: place.x, y: place.y, fitted: false });
    this.draw();
    const sideBySide = getComputedStyle(byId("stage")).position === "sticky";
    const chart = this.charts.find((one) => (run === this.other ? one.twin : one.chart)?.check === number);
    (sideBySide ? chart?.figure : byId("stage"))?.scrollIntoView({ block: "nearest" });
  }

  // Draws once what is being done now is done, however often it is called.
  changed() {
    if (this.due) return;
    this.due = true;
    (this.moving ? requestAnimationFrame : queueMicrotask)(() => {
      this.due = false;
      this.draw();
    });
  }

  draw() {
    const { timeline, run } = this, vehicle = run.vehicle(this.subject);
    this.arrangeCharts();
    this.map.draw(timeline.time);
    if (this.chartsDue || !this.rolling || timeline.zoomed) {
      const version = [this.edition, timeline.from, timeline.to].join();
      for (const chart of this.charts) if (chart.visible || !this.moving) chart.draw(version);
      this.chartsDue = false;
    }
    setText(byId("clock"), timeline.text());
    if (vehicle) {
      const { x, y, yaw, speed } = poseAt(vehicle, timeline.time);
      const fixed = (number, decimals) => (Number(number.toFixed(decimals)) + 0).toFixed(decimals);
      const parts = [`x ${fixed(x, 2)} m,`, `y ${fixed(y, 2)} m,`, `yaw ${fixed(yaw, 3)} rad,`, `speed ${fixed(speed, 2)} m/s`];
      setText(byId("pose"), [`${vehicle.name}:`, ...parts.map((part) => part.replaceAll(" ", "\u00a0"))].join(" "));
    }
    for (const [id, value] of [["subject", this.subject], ["trail", this.trailBy]]) {
      if (byId(id).value !== value) byId(id).value = value;
    }
    byId("follow").checked = this.following;
    byId("unzoom").disabled = !timeline.zoomed;
    this.frames++;
    this.drawn();
  }

  isShown(chart, run = this.run) {
    if (chart.check !== null) return run.checks.some(({ number }) => number === chart.check);
    const checked = run.checks.filter(({ type }) => STANDS_IN_FOR[type] === chart.section).flatMap(({ vehicles }) => vehicles);
    if ([...chart.lines.keys()].every((name) => checked.includes(name))) return false;
    return chart.section === "Shots" || ["", this.subject].includes(chart.subject);
  }

  // Makes the charts anew if there is another vehicle, line or check to show.
  arrangeCharts() {
    const { run, other } = this, holder = byId("charts"), grids = new Map();
    if (this.arranged === (this.arranged = [this.subject, run.shape, run.checks.length].join())) return;
    const same = (a, b) => ["section", "title", "subject"].every((key) => a[key] === b[key]);
    const twins = [...other?.charts.values() ?? []], scrolled = scrollY;
    const twinOf = (chart) => {
      const found = twins.findIndex((twin) => same(twin, chart));
      return found < 0 ? undefined : twins.splice(found, 1)[0];
    };
    this.sight.disconnect();
    holder.replaceChildren();
    const pairs = [...run.charts.values()].filter((chart) => this.isShown(chart)).map((chart) => [chart, twinOf(chart)]);
    for (const twin of twins.filter((one) => this.isShown(one, other))) pairs.push([{ ...twin, check: null, lines: new Map() }, twin]);
    this.charts = pairs.sort(([a], [b]) => a.rank - b.rank).map(([chart, twin]) => {
      if (!grids.has(chart.section)) {
        element("h2", holder, chart.section);
        grids.set(chart.section, element("div", holder, "", "grid"));
      }
      return new TimeChart(grids.get(chart.section), chart, twin, this);
    });
    for (const chart of this.charts) this.sight.observe(chart.figure);
    byId("trail").querySelector("[value=error]").disabled = !run.vehicleNames().some((name) => run.errorLine(name));
    this.chartsDue = true;
    scrollTo(scrollX, scrolled);
  }
}
