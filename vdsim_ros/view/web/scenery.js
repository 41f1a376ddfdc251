// What stands still on the map: the ground, walls, track, paths, obstacles and cones.

const CONE_COLORS = ["#999999", "#e6b800", "#1f55ff", "#ff8c1a", "#ff5900"];
const CONE_RADIUS = 0.114, LEAST_CONE = 2.8;  // m, and px
const PLAN_COLOR = "#1fa67a";
const PATH_COLOR = "#8893a355", DISC_COLOR = "#7a8699b0", ROAD_COLOR = "#8893a322", PATCH_COLOR = "#35b6e035";

class SceneryLayer {
  // `other` is a run that is laid over it.
  constructor(run, other, camera, changed) {
    Object.assign(this, { run, other, camera, scenery: run.scenery });
    this.pictures = [run.scenery.terrain, run.scenery.slippery, run.scenery.map].filter(Boolean).map((picture) => (
      { ...picture, image: Object.assign(new Image(), { onload: changed, src: picture.source }) }
    ));
  }

  // The points that a fitted view must hold. Of a finished run, an open path counts only as far as it was driven.
  landmarks(finished) {
    const { paths, track, places, map } = this.scenery;
    const isClosed = (path) => String(path[0]) === String(path.at(-1));
    return [
      ...paths.filter((path) => !finished || isClosed(path)).flat(), ...track?.left ?? [], ...track?.right ?? [], ...places.map(({ x, y }) => [x, y]),
      ...(!track && map?.wall_corners) || [],
    ];
  }

  // Pairs of a swatch's style and its meaning.
  key() {
    const { terrain, slippery, map, track, paths, discs, patches, cones, places } = this.scenery;
    return [
      terrain && [{ background: terrain.ramp, width: "50px" }, `ground from ${figure(terrain.low)} to ${figure(terrain.high)} m high`],
      map && [{ background: "#687488", height: "4px" }, "wall"],
      map?.has_unknown && [{ background: "#808a9b28" }, "unknown"],
      track && !map && [{ background: ROAD_COLOR, borderBlock: "1px solid #8893a3" }, "track"],
      paths.length && [{ background: PATH_COLOR, height: "6px" }, "reference path"],
      discs.length && [{ background: DISC_COLOR, width: "10px", borderRadius: "50%" }, "obstacle"],
      (patches.length || slippery) && [{ background: PATCH_COLOR }, "other friction"],
      cones.length && [{ color: CONE_COLORS[2] }, "cone", "▲"],
      [this.run, this.other].some((run) => run?.states.cones?.length) && [{ color: MISS }, this.other ? "hit cone, dashed in run B" : "hit cone", "○"],
      places.length && [{}, "waypoint", "+"],
      this.plansOf(this.run).length && [{ background: PLAN_COLOR, height: "2px" }, this.other ? "plan, dashed in run B" : "plan"],
    ];
  }

  draw(pen, time) {
    const { scenery, camera } = this, placed = (line) => line.map(([x, y]) => camera.place(x, y));
    for (const picture of this.pictures) this.drawPicture(pen, picture);
    pen.fillStyle = PATCH_COLOR;
    for (const patch of scenery.patches) pen.fillRect(...this.boxOf(patch));
    if (scenery.track) {
      const left = placed(scenery.track.left), right = placed(scenery.track.right);
      trace(pen, [...left, ...right.toReversed()]);
      pen.fillStyle = ROAD_COLOR;
      if (!scenery.map) pen.fill();
      for (const edge of [left, right]) stroke(pen, "#8893a3", 1, edge);
      for (const mark of scenery.track.marks) stroke(pen, theme.ink, 3, placed(mark), [3, 3]);
    }
    for (const path of scenery.paths) stroke(pen, PATH_COLOR, 6, placed(path));
    for (const { x, y, radius } of scenery.discs) {
      dot(pen, DISC_COLOR, ...camera.place(x, y), Math.max(radius * camera.scale, LEAST_CONE));
    }
    this.drawCones(pen, time);
    for (const [run, dash] of [[this.run, []], [this.other, [3, 2]]]) {
      for (const name of this.plansOf(run)) stroke(pen, PLAN_COLOR, 2, placed(run.stateAt(name, time)?.line ?? []), dash);
    }
    for (const { x, y, yaw, goal } of this.places(time)) {
      const [left, top] = camera.place(x, y);
      stroke(pen, theme.ink, 1.2, [[left - 5, top], [left + 5, top]]);
      stroke(pen, theme.ink, 1.2, [[left, top - 5], [left, top + 5]]);
      if (goal) ring(pen, theme.ink, left, top, 7, 1.2);
      if (yaw !== undefined) stroke(pen, theme.ink, 2, [[left, top], [left + 16 * Math.cos(yaw), top - 16 * Math.sin(yaw)]]);
    }
  }

  label(labels, time) {
    for (const { x, y, goal, formation } of this.places(time)) {
      if (goal) labels.beside(`goal of ${formation}`, ...this.camera.place(x, y), 9, theme.faint);
    }
    for (const patch of this.scenery.patches) {
      const [left, top, width, height] = this.boxOf(patch), text = `friction ${patch.mu}`;
      if (width > 0 && height > 0) labels.put(text, left + Math.max(width / 2 - 36, 2), top + height / 2 + 4, theme.faint);
    }
  }

  plansOf(run) {
    return Object.keys(run?.states ?? {}).filter((name) => name.startsWith("plan "));
  }

  // A goal that was sent replaces a formation's own goal and waypoints.
  places(time) {
    const sentIn = (run, suffix) => Object.keys(run?.states ?? {}).filter((name) => name.startsWith("goal ")).flatMap((name) => {
      const [x, y, yaw] = run.stateAt(name, time)?.place ?? [];
      return x === undefined ? [] : [{ x, y, yaw, goal: true, formation: name.slice("goal ".length) + suffix }];
    });
    const sent = sentIn(this.run, ""), kept = this.scenery.places.filter((own) => !sent.some(({ formation }) => formation === own.formation));
    return [...kept, ...sent, ...sentIn(this.other, " (B)")];
  }

  boxOf({ x0, x1, y0, y1 }) {
    const { camera } = this, within = ([x, y]) => [clamp(x, 0, camera.width), clamp(y, 0, camera.height)];
    const [left, top] = within(camera.place(x0, y1)), [right, bottom] = within(camera.place(x1, y0));
    return [left, top, right - left, bottom - top];
  }

  drawPicture(pen, { image, x, y, yaw, width, height, ramp }) {
    if (!image.complete) return;
    const { scale } = this.camera;
    pen.save();
    pen.translate(...this.camera.place(x, y));
    pen.rotate(-yaw);
    pen.scale(scale, -scale);
    pen.imageSmoothingEnabled = Boolean(ramp) || width * scale < image.width;
    pen.drawImage(image, 0, 0, width, height);
    pen.restore();
  }

  // A cone that was hit lies where it was thrown, in a red ring.
  drawCones(pen, time) {
    const { gone = [], moved = [] } = this.run.stateAt("cones", time) ?? {}, missing = new Set(gone);
    const size = Math.max(CONE_RADIUS * this.camera.scale, LEAST_CONE);
    for (const { x, y, kind } of [...this.scenery.cones.filter((_, i) => !missing.has(i)), ...moved]) {
      const [left, top] = this.camera.place(x, y);
      trace(pen, [[left, top - 1.3 * size], [left + 1.15 * size, top + 0.8 * size], [left - 1.15 * size, top + 0.8 * size]]);
      pen.fillStyle = CONE_COLORS[kind];
      pen.fill();
    }
    for (const { x, y } of moved) ring(pen, MISS, ...this.camera.place(x, y), size + 4, 1.5);
    for (const { x, y } of this.other?.stateAt("cones", time)?.moved ?? []) {
      pen.beginPath();
      pen.arc(...this.camera.place(x, y), size + 6, 0, 2 * Math.PI);
      strokePath(pen, MISS, 1.5, [3, 2]);
    }
  }
}
