// The run from above.

const ACTOR = "#8a94a6";
const SHOT_LIFE = 3;  // s for which a shot is drawn large
const SIGHT_LIFE = 0.6;  // s for which a scan is drawn, unless fewer were kept
const GROUND_LIFE = 1000, SHADED_LIFE = 150;  // ms; a shaded trail grows only when the ground is redrawn
const TRAIL_WIDTH = 2.4;  // px
const SCAN_COLOR = "#e0407a", GROUND_ALPHA = 0.3;  // a cloud's points on the ground are faint
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }, PAN_STEP = 40;  // px
const LEAST_LENGTH = 16, LEAST_WIDTH = 8;  // px of a vehicle

class TopView {
  // A `tool` may take the pointer: if its grab(point) is true, it gets drag(point, event) and drop().
  // It gets click(place) too, and the arrow keys pan only with Shift while it takesArrows().
  // `mark` is a place to point at, and `ghost` a vehicle that is being moved.
  constructor(canvas, view) {
    Object.assign(this, { canvas, view, run: view.run, camera: new Camera(), tool: null, mark: null, ghost: null });
    this.scenery = new SceneryLayer(view.run, view.other, this.camera, () => view.changed());
    this.names = view.run.vehicleNames();
    this.listen();
  }

  listen() {
    const { canvas, camera, view } = this;
    let grabbed = false;
    const pan = (across, down) => {
      view.setFollowing(false);
      camera.pan(across, down);
    };
    const zoom = (point, factor) => {
      camera.zoom(point, factor);
      view.changed();
    };
    watchPointers(canvas, {
      press: (point) => { grabbed = Boolean(this.tool?.grab(point)); },
      click: (point) => this.tool?.click(camera.world(point)) || view.choose(this.vehicleAt(point) ?? view.subject),
      drag: (_, previous, point, event) => {
        if (grabbed) this.tool.drag(point, event); else pan(point.x - previous.x, point.y - previous.y);
      },
      drop: () => grabbed && this.tool.drop(),
      cancel: () => {
        this.ghost = null;
        view.changed();
      },
      pinch: (middle, factor, shift) => {
        camera.pan(shift.x, shift.y);
        zoom(middle, factor);
      },
    });
    canvas.onwheel = (event) => {
      event.preventDefault();
      zoom({ x: event.offsetX, y: event.offsetY }, wheelZoom(event));
    };
    canvas.ondblclick = () => view.fit();
    canvas.onkeydown = (event) => {
      const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
      if (factor && !(event.ctrlKey || event.metaKey)) zoom({ x: camera.width / 2, y: camera.height / 2 }, factor);
      const way = PAN_KEYS[event.key];
      if (way && !(event.ctrlKey || event.metaKey || event.altKey) && (event.shiftKey || !this.tool?.takesArrows())) {
        event.preventDefault();
        event.stopPropagation();
        pan(...way.map((share) => share * PAN_STEP));
      }
    };
  }

  runs() {
    return [this.run, this.view.other].filter(Boolean);
  }

  // With `spare`, it leaves room for the vehicles to go on.
  fit(spare = 0) {
    const moving = this.runs().flatMap((run) => [...run.tracksOf("vehicle"), ...run.tracksOf("actor"), ...run.tracksOf("target")]);
    const still = this.scenery.landmarks(!this.view.rolling);
    const along = (axis, name) => moving.reduce((range, track) => extent(track[name], range), extent(still.map((point) => point[axis])));
    const [across, up] = [along(0, "x"), along(1, "y")], size = Math.max(across[1] - across[0], up[1] - up[0]);
    const length = Math.max(0.5, ...this.run.scenery.vehicles.map((vehicle) => vehicle.length));
    this.camera.fit(across, up, Math.max(2 * length + spare * size, 12 * length - size));
  }

  closeIn(name) {
    this.camera.scale = Math.max(this.camera.scale, 36 / (this.run.body(name).length || 1));
    this.camera.fitted = false;
  }

  color(name) {
    return COLORS[Math.max(this.names.indexOf(name), 0) % COLORS.length];
  }

  // The middle of a vehicle's outline, and half its length and width, in pixels.
  outline(name, { x, y, yaw }) {
    const { length, width, centre } = this.run.body(name), { scale } = this.camera;
    const [left, top] = this.camera.place(x + centre * Math.cos(yaw), y + centre * Math.sin(yaw));
    return { left, top, long: Math.max(length * scale, LEAST_LENGTH) / 2, wide: Math.max(width * scale, LEAST_WIDTH) / 2 };
  }

  vehicleAt(point) {
    const near = this.run.tracksOf("vehicle").map((track) => {
      const { left, top, long } = this.outline(track.name, poseAt(track, this.view.timeline.time));
      return { name: track.name, beyond: Math.hypot(point.x - left, point.y - top) - long };
    });
    return near.filter(({ beyond }) => beyond < 4).sort((a, b) => a.beyond - b.beyond)[0]?.name;
  }

  draw(time) {
    const { pen, width, height } = blank(this.canvas), { camera, view, run } = this;
    const resized = camera.width !== width || camera.height !== height, chosen = run.vehicle(view.subject);
    const isAway = (track) => !camera.shows(track.x.at(-1), track.y.at(-1), 12 + run.body(track.name).length * camera.scale);
    Object.assign(camera, { width, height });
    if (camera.fitted && resized) this.fit();
    else if (camera.fitted && [...run.tracksOf("vehicle"), ...run.tracksOf("target")].some(isAway)) this.fit(0.6);
    if (view.following && chosen) ({ x: camera.x, y: camera.y } = poseAt(chosen, time));
    const labels = new Labels(pen, width, height), { axes, time: drawnTo } = this.drawGround(time);
    for (const track of this.shaded ? [] : run.tracksOf("vehicle")) {
      drawTrail(pen, camera, track, [drawnTo, time].map((end) => Math.max(indexAt(track.t, end), 0)), this.color(track.name), TRAIL_WIDTH);
    }
    for (const track of run.tracksOf("shots")) this.drawShots(pen, track, time);
    for (const sensor of run.seen.values()) this.drawSeen(pen, sensor, time);
    for (const track of run.tracksOf("slot")) {
      const pose = poseAt(track, time), [x, y] = camera.place(pose.x, pose.y);
      stroke(pen, this.color(track.name), 1.5, [[x - 5, y], [x, y - 5], [x + 5, y], [x, y + 5], [x - 5, y]]);
    }
    const named = this.drawBodies(pen, time).sort((a, b) => (b.text === view.subject) - (a.text === view.subject));
    for (const { left, top, reach } of named) labels.reserve(left - reach, top - reach, left + reach, top + reach);
    if (this.mark) {
      const [left, top] = camera.place(this.mark.x, this.mark.y), color = this.mark.passed ? theme.ink : theme.fail;
      ring(pen, color, left, top, 15, 2.5);
      labels.reserve(left - 16, top - 16, left + 16, top + 16);
      labels.beside(this.mark.text, left, top, 17, color);
    }
    for (const { text, left, top, reach } of named) labels.beside(text, left, top, reach);
    this.scenery.label(labels, time);
    for (const [text, left, baseline] of axes) labels.put(text, left, baseline, theme.faint);
    this.showKey();
  }

  // The grid, the scenery and the trails lie on a canvas of their own, which a moving run seldom redraws.
  drawGround(time) {
    const { camera, view, run, ground } = this, moment = performance.now();
    const states = this.runs().flatMap((one) => Object.keys(one.states).map((name) => one.stateAt(name, time)));
    const look = JSON.stringify([camera, theme, states, view.trailBy, run.tracks.size]);
    const life = this.shaded && view.rolling ? SHADED_LIFE : GROUND_LIFE;
    if (view.moving && ground?.look === look && time >= ground.time && moment - ground.moment < life) return ground;
    const { pen } = blank(byId("ground"));
    this.ground = { look, time, moment, axes: this.drawGrid(pen) };
    this.scenery.draw(pen, time);
    this.drawTrails(pen, time);
    return this.ground;
  }

  // Returns the labels of the lines.
  drawGrid(pen) {
    const { camera } = this, { width, height } = camera, found = [];
    const low = camera.world({ x: 0, y: height }), high = camera.world({ x: width, y: 0 });
    pen.beginPath();
    for (const x of ticks(low.x, high.x, width / 90)) {
      const left = Math.round(camera.place(x, 0)[0]) + 0.5;
      pen.moveTo(left, 0);
      pen.lineTo(left, height);
      found.push([`${x} m`, left + 3, height - 4]);
    }
    for (const y of ticks(low.y, high.y, height / 90)) {
      const top = Math.round(camera.place(0, y)[1]) + 0.5;
      pen.moveTo(0, top);
      pen.lineTo(width, top);
      found.push([`${y} m`, 3, top - 3]);
    }
    strokePath(pen, theme.rule, 1);
    return found;
  }

  // What is still to come is thinner than what has been.
  drawTrails(pen, time) {
    const { camera, run, view } = this, whole = (track) => [0, track.t.length - 1];
    for (const track of run.tracksOf("target")) drawTrail(pen, camera, track, whole(track), `${MISS}80`, 1, [2, 3]);
    this.shaded = view.trailBy && drawShadedTrails(pen, camera, run, view.trailBy);
    for (const track of this.shaded ? [] : run.tracksOf("vehicle")) {
      const now = Math.max(indexAt(track.t, time), 0), color = this.color(track.name);
      drawTrail(pen, camera, track, [now, track.t.length - 1], `${color}b0`, 1.2);
      drawTrail(pen, camera, track, [0, now], color, TRAIL_WIDTH);
    }
    for (const track of view.other?.tracksOf("vehicle") ?? []) drawTrail(pen, camera, track, whole(track), theme.ink, 1.2, SECOND_DASH);
  }

  drawShots(pen, track, time) {
    for (let i = indexAt(track.t, time); i >= 0; i--) {
      const place = this.camera.place(track.x[i], track.y[i]), size = time - track.t[i] < SHOT_LIFE ? 3.5 : 1.7;
      if (track.a[i]) dot(pen, HIT, ...place, size); else ring(pen, MISS, ...place, size + 1, 1.3);
    }
  }

  // A reading is drawn from where its vehicle was when it was taken.
  drawSeen(pen, sensor, time) {
    const frame = sensor.frames[indexAt(sensor.t, time)], track = this.run.vehicle(sensor.vehicle);
    if (!frame || !track || time - frame.t > Math.max(SIGHT_LIFE, lifeOf(sensor.t) / 4)) return;
    const { x, y, yaw } = poseAt(track, frame.t), size = frame.scale * this.camera.scale;
    const [left, top] = this.camera.place(
      x + sensor.x * Math.cos(yaw) - sensor.y * Math.sin(yaw), y + sensor.x * Math.sin(yaw) + sensor.y * Math.cos(yaw));
    const cos = size * Math.cos(yaw + sensor.yaw), sin = size * Math.sin(yaw + sensor.yaw);
    const points = new Int16Array(bytesOf(frame.points).buffer);
    const isChosen = sensor.vehicle === this.view.subject, spacing = isChosen ? 2 : 6;
    let lastAcross = NaN, lastDown = NaN;
    pen.fillStyle = isChosen ? SCAN_COLOR : this.color(sensor.vehicle);
    for (let i = 0; i < points.length; i += 2) {
      const across = left + cos * points[i] - sin * points[i + 1], down = top - sin * points[i] - cos * points[i + 1];
      if (frame.kinds) {
        ring(pen, CONE_COLORS[frame.kinds[i / 2]] ?? CONE_COLORS[0], across, down, Math.max(0.3 * this.camera.scale, 6), 1.3);
      } else if (!(Math.abs(across - lastAcross) + Math.abs(down - lastDown) < spacing)) {
        pen.globalAlpha = i / 2 < frame.faint ? GROUND_ALPHA : 1;
        pen.fillRect(Math.round(across) - 1, Math.round(down) - 1, 2, 2);
        lastAcross = across;
        lastDown = down;
      }
    }
    pen.globalAlpha = 1;
  }

  // Returns what to label.
  drawBodies(pen, time) {
    const { run, view, ghost } = this, named = [];
    const body = (name, pose, text, fill) => {
      const { left, top, long, wide } = this.outline(name, pose);
      pen.save();
      pen.translate(left, top);
      pen.rotate(-pose.yaw);
      trace(pen, [[-long, -wide], [0.55 * long, -wide], [long, 0], [0.55 * long, wide], [-long, wide]]);
      pen.closePath();
      pen.fillStyle = fill ?? "#0000";
      pen.fill();
      strokePath(pen, fill && name !== view.subject ? theme.card : theme.ink, 1.2, fill ? [] : [3, 2]);
      pen.restore();
      named.push({ text, left, top, reach: long });
    };
    for (const track of run.tracksOf("target")) {
      const pose = poseAt(track, time), [left, top] = this.camera.place(pose.x, pose.y);
      dot(pen, MISS, left, top, 5);
      named.push({ text: track.name, left, top, reach: 6 });
    }
    for (const track of run.tracksOf("actor")) body(track.name, poseAt(track, time), track.name, ACTOR);
    for (const track of run.tracksOf("vehicle")) body(track.name, poseAt(track, time), track.name, this.color(track.name));
    for (const track of ["vehicle", "actor"].flatMap((kind) => view.other?.tracksOf(kind) ?? [])) body(track.name, poseAt(track, time), `${track.name} (B)`);
    if (ghost) body(ghost.name, ghost, ghost.text);
    return named;
  }

  showKey() {
    const { run, view, shaded } = this, has = (kind) => run.tracksOf(kind).length, sensors = [...run.seen.values()];
    const kept = (stride) => (stride > 1 ? ` (1 in ${stride} kept)` : "");
    const sensed = (cones) => sensors.find((sensor) => Boolean(sensor.frames[0].kinds) === cones);
    const stride = Math.max(1, ...run.tracksOf("vehicle").map((track) => track.stride ?? 1));
    const [low, high] = (shaded || []).map((number) => Number(number.toPrecision(3)));
    const entries = [
      shaded
        ? [{ background: `linear-gradient(90deg, ${SHADES})`, width: "70px" },
          `${view.trailBy} from ${low} to ${high} ${view.trailBy === "speed" ? "m/s" : "m"}${kept(stride)}`]
        : [{ background: this.color(view.subject), height: "3px" }, `trail${kept(stride)}`],
      view.other && [{ borderTop: "2px dashed", height: 0 }, "run B"],
      ...this.scenery.key(),
      sensed(false) && [{ color: SCAN_COLOR }, `scan${kept(sensed(false).stride)}`, "···"],
      sensed(true) && [{ color: CONE_COLORS[2] }, `detection${kept(sensed(true).stride)}`, "○"],
      has("slot") && [{ color: this.color(view.subject) }, "slot", "◇"],
      has("actor") && [{ background: ACTOR }, "actor"],
      has("target") && [{ color: MISS }, "target", "●"],
      has("shots") && [{ color: HIT }, "hit", "•"],
      has("shots") && [{ color: MISS }, "miss", "○"],
    ].filter(Boolean);
    if (this.keyText === (this.keyText = JSON.stringify(entries))) return;
    byId("key").replaceChildren();
    for (const [style, meaning, sign] of entries) {
      const item = element("span", byId("key"));
      Object.assign(element("i", item, sign, sign ? "sign" : "").style, style);
      item.append(meaning);
    }
  }
}
