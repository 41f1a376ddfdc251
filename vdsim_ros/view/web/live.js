// The live page: it takes frames from its server, and asks for the next when it has drawn one.

const PACES = [0.1, 0.25, 0.5, 1, 2, 4, 16];
const ROLLING_SPAN = 20, SEEN_SPAN = 2;  // s of the run that the charts show, and for which scans are kept
const FORGET_PERIOD = 1000, NOTICE_TIME = 8000;  // ms
const GOING_AWAY = 1001;  // the code with which the server closes at the end of a run
const BACK_SOON = 1012, RETRY_TIME = 500, RETRIES = 60;  // its code if the finished run will be served next, and ms
const PACE_SPAN = 3;  // s of wall time, over which the pace is measured

// The charts' span rolls with the run, until the user goes to a time or zooms.
class RollingTimeline extends Timeline {
  get zoomed() {
    return this.held;
  }

  roll(now, kept) {
    Object.assign(this, { start: Math.max(now - kept, 0), end: Math.max(now, ROLLING_SPAN), newest: now });
    if (this.held && this.to > this.start) this.time = clamp(this.time, this.start, now);
    else Object.assign(this, { held: false, time: now, from: this.end - ROLLING_SPAN, to: this.end });
  }

  seek(time) {
    this.held = true;
    super.seek(Math.min(time, this.newest));
  }

  show(from, span) {
    this.held = true;
    super.show(from, span);
  }

  showAll() {
    this.held = false;
    this.roll(this.newest, this.newest - this.start);
    this.changed();
  }

  // Going back to now takes the cursor along.
  unzoom() {
    this.showAll();
  }
}

// Reverses `since` in rolling.py.
function spread(item, names) {
  const cells = new Float64Array(bytesOf(item.rows).buffer);
  names.forEach((name, column) => {
    item[name] = Array.from({ length: cells.length / names.length }, (_, row) => cells[row * names.length + column]);
  });
  delete item.rows;
}

class LivePage {
  constructor({ scenery, offers, kept }) {
    Object.assign(this, { offers, kept, tables: null, open: false, forgotAt: 0, timed: null });
    const view = this.view = new RunView(new Run(scenery), null, 0, ROLLING_SPAN), ask = (request) => this.ask(request);
    view.timeline = new RollingTimeline(0, ROLLING_SPAN, scenery.dt, () => view.changed());
    view.timeline.roll(0, kept);
    Object.assign(view, { moving: true, rolling: true, drawn: () => this.drawn(), chosen: () => this.chosen() });
    const act = (request) => {  // its outcome must be seen, so it ends a look at the past
      if (view.timeline.held && request.do !== "release") view.timeline.showAll();
      ask(request);
    };
    this.driving = new Driving(act, () => (this.mayChange && !offers.no_driving[view.subject] ? view.subject : null));
    this.placing = view.map.tool = new Placing(view, offers, act, () => this.mayChange, () => Boolean(this.driving.vehicle()));
    this.settings = new Settings(view, offers, ask);
    this.faults = new FaultSwitch(view, offers, ask);
    for (const id of ["settings", "faults"]) byId(id).hidden = Boolean(offers.no_changes);
    byId("play").onclick = () => act({ do: "pause", on: !this.tables.paused });
    for (const action of ["step", "reset"]) byId(action).onclick = () => act({ do: action });
    byId("pace").onchange = ({ target }) => ask({ do: "pace", pace: Number(target.value) });
    byId("pace").title = offers.fixed_pace && `The pace cannot change: ${offers.fixed_pace}`;
    this.connect();
    returnFocus(byId("map"));
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }

  connect() {
    this.socket = Object.assign(new WebSocket(`ws://${location.host}/socket${location.search}`), {
      onopen: () => {
        this.open = true;
        this.chosen();
      },
      onmessage: ({ data }) => this.take(JSON.parse(data)),
      onclose: (event) => this.closed(event),
    });
  }

  // Whether the run is still there to be acted on.
  get live() {
    return this.open && this.tables !== null && !this.tables.over;
  }

  get mayChange() {
    return this.live && !this.tables.lock && !this.offers.no_changes;
  }

  ask(request) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(request));
  }

  chosen() {
    const { view } = this;
    this.ask({ do: "watch", vehicle: view.subject });
    this.settings.arrange();
    this.faults.arrange();
    this.driving.choose(view.subject, view.run.body(view.subject).length);
    this.showControls();
  }

  take(frame) {
    const { view } = this, { run, timeline } = view, moment = performance.now();
    if (frame.pass !== this.pass) {
      run.clear();
      view.arranged = "";
      Object.assign(this, { pass: frame.pass, timed: null });
      timeline.held = false;
    }
    for (const track of frame.tracks) spread(track, TRACK_COLUMNS);
    for (const chart of frame.charts) for (const line of chart.lines) spread(line, LINE_COLUMNS);
    const first = !run.tracks.size;
    run.absorb(frame);
    timeline.roll(frame.now, this.kept);
    if (first && view.map.camera.fitted) view.map.fit();
    if (frame.charts.length) view.edition++;
    if (frame.charts.length || frame.tables) view.chartsDue = true;
    if (moment - this.forgotAt > FORGET_PERIOD) {
      this.forgotAt = moment;
      run.forget(timeline.start, frame.now - SEEN_SPAN);
    }
    if (frame.tables) this.showTables(frame.tables, frame.now);
    if (frame.refusal) this.tell(frame.refusal);
    if (!timeline.held) view.map.mark = null;
    if (frame.now > view.map.ghost?.droppedAt || frame.refusal) view.map.ghost = null;
    this.owed = view.due;  // one frame may be on its way while another waits to be drawn
    if (!this.owed) this.socket.send("next");
    view.changed();
  }

  drawn() {
    if (this.owed && this.socket.readyState === WebSocket.OPEN) this.socket.send("next");
    this.owed = false;
    setText(byId("advice"), this.advice());
  }

  closed({ code, reason }) {
    this.retries = code === BACK_SOON ? RETRIES : this.open ? 0 : this.retries - 1;
    if (this.retries > 0) setTimeout(() => this.connect(), RETRY_TIME);
    if (this.over && !this.open) return;
    Object.assign(this, { open: false, over: [GOING_AWAY, BACK_SOON].includes(code), farewell: reason || "the run may still be going; reload the page to see" });
    this.placing.aim(false);
    Object.assign(this.view, { moving: false, rolling: false });
    if (this.tables) showTables(this.tables, this.view, null);
    this.showControls();
    this.view.changed();
    document.body.removeAttribute("aria-busy");
  }

  tell(text) {
    byId("notice").textContent = text;
    clearTimeout(this.fading);
    this.fading = setTimeout(() => { byId("notice").textContent = ""; }, NOTICE_TIME);
  }

  showTables(tables, now) {
    if (tables.declined && tables.declined !== this.tables?.declined) this.tell(tables.declined);
    this.tables = tables;
    Object.assign(this.view, { moving: !(tables.paused || tables.over), rolling: !tables.over });
    showTables(tables, this.view, this.offers.no_changes || tables.over ? null : (request) => this.ask(request));
    this.settings.show(tables.changed);
    if (tables.paused || !this.timed) {
      Object.assign(this, { timed: { now, wall: tables.wall }, achieved: "" });
    } else if (tables.wall - this.timed.wall > PACE_SPAN) {
      this.achieved = `${Number(((now - this.timed.now) / (tables.wall - this.timed.wall)).toPrecision(2))}× real time`;
      this.timed = { now, wall: tables.wall };
    }
    this.showControls();
    document.body.removeAttribute("aria-busy");
  }

  showControls() {
    const { tables, offers, open, view } = this, mayTime = this.live && !tables.lock;
    const passed = view.run.checks.every((check) => check.passed);
    let [state, style] = tables?.paused ? ["paused", "idle"] : [view.run.tracks.size ? "running" : "starting", "live"];
    if (!open) [state, style] = this.over ? ["ended", "idle"] : [this.farewell ? "disconnected" : "connecting", "idle"];
    if (tables?.over) [state, style] = ["ended", "idle"];
    if (tables?.judged) [state, style] = !view.run.checks.length ? ["ended", "idle"] : passed ? ["passed", "pass"] : ["failed", "fail"];
    setText(byId("outcome"), state);
    byId("outcome").className = `badge ${style}`;
    setText(byId("achieved"), (!open ? this.farewell : tables?.over ? "the run is over" : this.achieved) ?? "");
    byId("touched").style.visibility = tables?.touched ? "" : "hidden";  // its room is kept, so that nothing moves
    for (const control of document.querySelectorAll("[data-needs]")) {
      const blocked = { step: !tables?.paused, pace: offers.fixed_pace }[control.id];
      control.disabled = Boolean(blocked) || !(control.dataset.needs === "time" ? mayTime : this.mayChange);
    }
    setText(byId("play"), tables?.paused ? "Resume" : "Pause");
    byId("pad").hidden = byId("top-speed-label").hidden = !this.driving.vehicle();
    if (tables && this.pace !== (this.pace = tables.pace)) {
      byId("pace").replaceChildren();
      for (const pace of [...new Set([...PACES, tables.pace])].sort((a, b) => a - b)) {
        element("option", byId("pace"), `${pace}×`).value = pace;
      }
      byId("pace").value = tables.pace;
    }
  }

  advice() {
    const { tables, offers, view } = this, refusal = offers.no_driving[view.subject];
    if (!this.live) return "";
    if (view.timeline.held) return `The map is held at ${view.timeline.text()}. Press Back to now to follow the run.`;
    if (tables.lock) return `Read-only: ${tables.lock}. You can still disarm it.`;
    if (offers.no_changes) return `${offers.no_changes}.`;
    if (this.placing.aiming) return `Click the map to send ${this.placing.formation} there.`;
    const driving = refusal ? `${refusal}.` : `Drive ${view.subject} with the arrow keys, W A S D or a gamepad. Let go to stop.`;
    return `${driving} Drag a vehicle to move it.`;
  }
}

window.page = new LivePage(JSON.parse(byId("about").textContent));
window.view = window.page.view;
