// Driving by keyboard, gamepad or the pad on the map. The server stops a vehicle that it no longer hears of.

const WAYS = new Map([
  ["ArrowUp", "ahead"], ["ArrowDown", "back"], ["ArrowLeft", "left"], ["ArrowRight", "right"],
  ["KeyW", "ahead"], ["KeyS", "back"], ["KeyA", "left"], ["KeyD", "right"],
]);
const DRIVE_PERIOD = 50;  // ms between two requests
const TURN_RATE = 3;  // of full lock in a second, for a key that is held
const DEAD_ZONE = 0.15;
const LEFT_TRIGGER = 6, RIGHT_TRIGGER = 7;  // in the standard layout of a gamepad

// A list or a slider that was set with the pointer, or a field in which Enter was pressed, gives up the focus.
// Otherwise the next arrow key would change it again, and not drive.
function returnFocus(map) {
  let pointed = false;
  addEventListener("pointerdown", () => { pointed = true; });
  addEventListener("keydown", ({ key, target }) => {
    pointed = false;
    if (key === "Enter" && target.type === "number") map.focus({ preventScroll: true });
  });
  addEventListener("change", ({ target }) => pointed && target.matches("select, [type=range]") && map.focus({ preventScroll: true }));
}

class Driving {
  // `vehicle()` gives the name of the vehicle that may be driven now, if there is one.
  constructor(ask, vehicle) {
    Object.assign(this, { ask, vehicle, held: new Map(), turn: 0, driven: null, focused: true, topSpeeds: new Map() });
    addEventListener("keydown", (event) => {
      const typing = event.target.matches?.(event.code.startsWith("Arrow") ? "input:not([type=checkbox]), select, .plot canvas" : "[type=number]");
      if (!WAYS.has(event.code) || typing || event.ctrlKey || event.metaKey || event.altKey || !vehicle()) return;
      event.preventDefault();
      if (!event.repeat) this.press(event.code, WAYS.get(event.code));
    });
    addEventListener("keyup", (event) => (event.key === "Meta" ? this.letGo() : this.lift(event.code)));
    for (const button of byId("pad").children) {
      button.onpointerdown = (event) => this.press(event.pointerId, button.dataset.way);
      button.oncontextmenu = (event) => event.preventDefault();
    }
    // A thumb may slide from key to key. Between two of them, the last one holds.
    const pad = byId("pad");
    pad.onpointermove = ({ pointerId, clientX, clientY }) => {
      const under = document.elementFromPoint(clientX, clientY), way = under?.dataset.way;
      if (!this.held.has(pointerId)) return;
      if (!pad.contains(under)) this.lift(pointerId);
      else if (way && way !== this.held.get(pointerId)) this.press(pointerId, way);
    };
    pad.onpointerup = pad.onpointerleave = pad.onpointercancel = (event) => this.lift(event.pointerId);
    for (const name of ["blur", "pagehide", "contextmenu", "visibilitychange"]) addEventListener(name, () => this.letGo());
    // An open list takes the keys, so the page would not hear of one that is lifted.
    for (const name of ["pointerdown", "focusin"]) addEventListener(name, ({ target }) => target.matches?.("select") && this.letGo());
    byId("top-speed").onchange = ({ target }) => {
      if (target.value !== "") this.topSpeeds.set(this.chosen, clamp(target.valueAsNumber, target.min, target.max));
      target.value = this.topSpeeds.get(this.chosen);
    };
    for (const name of ["blur", "focus"]) addEventListener(name, () => { this.focused = name === "focus"; });
    setInterval(() => this.send(DRIVE_PERIOD / 1000), DRIVE_PERIOD);
  }

  // Each vehicle keeps a top speed of its own, which starts from its length.
  choose(name, length) {
    if (!this.topSpeeds.has(name)) this.topSpeeds.set(name, clamp(Math.round(2.5 * length), 2, 10));
    this.chosen = name;
    byId("top-speed").value = this.topSpeeds.get(name);
  }

  press(source, way) {
    this.held.set(source, way);
    this.send(0);
  }

  lift(source) {
    if (this.held.delete(source)) this.send(0);
  }

  letGo() {
    this.held.clear();
    this.release();
  }

  release() {
    if (this.driven) this.ask({ do: "release" });
    Object.assign(this, { driven: null, turn: 0 });
  }

  // The left stick steers. The right trigger drives ahead, and the left one back.
  gamepad() {
    const attentive = this.focused && document.hasFocus() && !document.hidden;
    const pad = attentive ? [...navigator.getGamepads?.() ?? []].find((one) => one?.connected && one.mapping === "standard") : null;
    const past = (value = 0) => Math.sign(value) * Math.max(Math.abs(value) - DEAD_ZONE, 0) / (1 - DEAD_ZONE);
    const [sideways] = pad?.axes ?? [];
    return { forward: past(pad?.buttons[RIGHT_TRIGGER].value) - past(pad?.buttons[LEFT_TRIGGER].value), turn: -past(sideways) };
  }

  send(elapsed) {
    const ways = new Set(this.held.values()), pad = this.gamepad(), vehicle = this.vehicle();
    if (!vehicle || (this.driven && vehicle !== this.driven)) return this.letGo();
    if (!ways.size && !pad.forward && !pad.turn) return this.release();
    this.turn += clamp(ways.has("left") - ways.has("right") - this.turn, -TURN_RATE * elapsed, TURN_RATE * elapsed);
    this.driven = vehicle;
    return this.ask({
      do: "drive",
      vehicle,
      forward: clamp(ways.has("ahead") - ways.has("back") + pad.forward, -1, 1),
      turn: clamp(this.turn + pad.turn, -1, 1),
      speed: this.topSpeeds.get(vehicle),
    });
  }
}

// The map's tool: drag a vehicle to a pose, or click a formation's goal.
class Placing {
  constructor(view, offers, ask, allowed, takesArrows) {
    Object.assign(this, { view, ask, allowed, takesArrows, formations: offers.formations, map: view.map });
    byId("goal").hidden = Boolean(offers.no_changes) || !Object.keys(offers.formations).length;
    byId("goal").onclick = () => this.aim(!this.aiming);
  }

  // That of the chosen vehicle, or else the first.
  get formation() {
    const names = Object.keys(this.formations);
    return names.find((name) => this.formations[name].includes(this.view.subject)) ?? names[0];
  }

  aim(aiming) {
    this.aiming = aiming;
    byId("goal").setAttribute("aria-pressed", aiming);
    this.map.canvas.style.cursor = aiming ? "crosshair" : "";
    this.view.changed();
  }

  click(place) {
    if (!this.aiming) return false;
    this.ask({ do: "goal", formation: this.formation, ...place });
    this.aim(false);
    return true;
  }

  grab(point) {
    const name = this.allowed() && !this.aiming && this.map.vehicleAt(point);
    if (!name) return false;
    this.pose = { name, text: "Hold Shift to turn it", ...poseAt(this.view.run.vehicle(name), this.view.timeline.time) };
    const { x, y } = this.map.camera.world(point);
    this.offset = { x: this.pose.x - x, y: this.pose.y - y };
    return true;
  }

  drag(point, { shiftKey }) {
    const { x, y } = this.map.camera.world(point), { pose, offset } = this;
    if (shiftKey) pose.yaw = Math.atan2(y - pose.y, x - pose.x);
    else Object.assign(pose, { x: x + offset.x, y: y + offset.y });
    if (shiftKey) this.offset = { x: pose.x - x, y: pose.y - y };
    this.map.ghost = pose;
    this.view.changed();
  }

  drop() {
    const { name, x, y, yaw } = this.pose;
    this.ask({ do: "move", vehicle: name, x, y, yaw });
    this.map.ghost = { ...this.pose, text: "Moves here at the next tick", droppedAt: this.view.timeline.newest };
    this.view.changed();
  }
}
