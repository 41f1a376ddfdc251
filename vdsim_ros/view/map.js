// The run from above, with north up.

const TELEPORT = 150;  // m/s: a faster move between two frames is a reset, and is not joined up
const SHOT_LIFE = 3;  // s for which a shot is drawn large

function jumps(track, i) {
  const moved = Math.hypot(track.x[i] - track.x[i - 1], track.y[i] - track.y[i - 1]);
  return track.kind === "vehicle" && moved > TELEPORT * (track.t[i] - track.t[i - 1]) + 1;
}

function poseAt(track, time) {
  const i = Math.max(indexAt(track.t, time), 0), j = Math.min(i + 1, track.t.length - 1);
  const span = track.t[j] - track.t[i];
  const share = span && !jumps(track, j) ? Math.max(time - track.t[i], 0) / span : 0;
  const turn = track.a[j] - track.a[i];
  return {
    x: track.x[i] + share * (track.x[j] - track.x[i]),
    y: track.y[i] + share * (track.y[j] - track.y[i]),
    yaw: track.a[i] + share * Math.atan2(Math.sin(turn), Math.cos(turn)),
  };
}

class TopView {
  constructor(canvas, drawing, redraw) {
    Object.assign(this, { canvas, drawing });
    this.vehicles = drawing.tracks.filter((track) => track.kind === "vehicle");
    this.fit();
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => {
      if (!event.buttons) return;
      this.x -= event.movementX / this.scale;
      this.y += event.movementY / this.scale;
      redraw();
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      const factor = Math.exp(-Math.sign(event.deltaY) * 0.2), shift = (1 - 1 / factor) / this.scale;
      this.x += (event.offsetX - canvas.clientWidth / 2) * shift;
      this.y -= (event.offsetY - canvas.clientHeight / 2) * shift;
      this.scale *= factor;
      redraw();
    };
    canvas.ondblclick = () => { this.fit(); redraw(); };
  }

  fit() {
    const moving = this.drawing.tracks.filter((track) => track.kind !== "shots");
    const [west, east] = extent(moving.flatMap((track) => extent(track.x)));
    const [south, north] = extent(moving.flatMap((track) => extent(track.y)));
    const margin = 2 * Math.max(0.5, ...Object.values(this.drawing.bodies).map(([length]) => length));
    this.x = (west + east) / 2;
    this.y = (south + north) / 2;
    this.scale = 0.9 * Math.min(
      this.canvas.clientWidth / (east - west + margin), this.canvas.clientHeight / (north - south + margin));
  }

  body(name) {
    return Object.hasOwn(this.drawing.bodies, name) ? this.drawing.bodies[name] : [0, 0, 0];
  }

  closeIn(name) {
    this.scale = Math.max(this.scale, 40 / (this.body(name)[0] || 1));
  }

  color(track) {
    const index = this.vehicles.findIndex((vehicle) => vehicle.name === track.name);
    return track.kind === "target" ? MISS : COLORS[Math.max(index, 0) % COLORS.length];
  }

  draw(time, followed) {
    const { pen, width, height } = blank(this.canvas);
    if (followed) ({ x: this.x, y: this.y } = poseAt(followed, time));
    const place = (x, y) => [width / 2 + (x - this.x) * this.scale, height / 2 - (y - this.y) * this.scale];
    this.drawGrid(pen, width, height, place);
    for (const path of this.drawing.paths) stroke(pen, "#8893a340", 7, path.map(([x, y]) => place(x, y)));
    for (const [x, y, radius] of this.drawing.discs) dot(pen, "#8893a390", ...place(x, y), radius * this.scale);
    for (const track of this.drawing.tracks) {
      if (track.kind === "shots") this.drawShots(pen, track, time, place);
      else if (track.kind !== "slot") this.drawTrail(pen, track, time, place);
    }
    for (const track of this.drawing.tracks) {
      if (track.kind !== "shots") this.drawBody(pen, track, poseAt(track, time), place);
    }
  }

  drawGrid(pen, width, height, place) {
    const across = width / 2 / this.scale, up = height / 2 / this.scale;
    pen.fillStyle = themed("--faint");
    for (const x of ticks(this.x - across, this.x + across, width / 110)) {
      const [left] = place(x, 0);
      stroke(pen, themed("--rule"), 1, [[left, 0], [left, height]]);
      pen.fillText(`${x} m`, left + 3, height - 4);
    }
    for (const y of ticks(this.y - up, this.y + up, height / 110)) {
      const [, top] = place(0, y);
      stroke(pen, themed("--rule"), 1, [[0, top], [width, top]]);
      if (top < height - 16) pen.fillText(`${y} m`, 3, top - 3);
    }
  }

  drawTrail(pen, track, time, place) {
    pen.strokeStyle = this.color(track);
    for (const [last, alpha, width] of [[track.t.length - 1, 0.3, 1], [indexAt(track.t, time), 1, 1.8]]) {
      Object.assign(pen, { globalAlpha: alpha, lineWidth: width });
      pen.beginPath();
      for (let i = 0; i <= last; i++) pen[i && jumps(track, i) ? "moveTo" : "lineTo"](...place(track.x[i], track.y[i]));
      pen.stroke();
    }
  }

  drawShots(pen, track, time, place) {
    for (let i = indexAt(track.t, time); i >= 0; i--) {
      dot(pen, track.a[i] ? HIT : MISS, ...place(track.x[i], track.y[i]), time - track.t[i] < SHOT_LIFE ? 4 : 2);
    }
  }

  drawBody(pen, track, pose, place) {
    const [x, y] = place(pose.x, pose.y), color = this.color(track);
    if (track.kind === "slot") {
      stroke(pen, color, 1.5, [[x - 5, y], [x, y - 5], [x + 5, y], [x, y + 5], [x - 5, y]]);
      return;
    }
    const [length, width, centre] = this.body(track.name).map((metres) => metres * this.scale);
    const long = Math.max(length, 14) / 2, wide = Math.max(width, 7) / 2;
    if (track.kind === "target") {
      dot(pen, color, x, y, 5);
    } else {
      pen.save();
      pen.translate(x, y);
      pen.rotate(-pose.yaw);
      pen.translate(centre, 0);
      const outline = [[-long, -wide], [0.6 * long, -wide], [long, 0], [0.6 * long, wide], [-long, wide], [-long, -wide]];
      stroke(pen, themed("--card"), 3, outline);
      pen.fillStyle = color;
      pen.fill();
      pen.restore();
    }
    pen.fillStyle = themed("--ink");
    pen.fillText(track.name, x + 10, y - wide - 6);
  }
}
