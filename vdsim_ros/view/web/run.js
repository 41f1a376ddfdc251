// A run's data. A report absorbs one drawing, and the live page a small one for each frame.

const TELEPORT = 150;  // m/s: a faster move between two samples is a reset, and is not joined up
const SILENCE = 10;  // a pause of this many usual intervals breaks a line
const TRACK_COLUMNS = ["t", "x", "y", "a", "speed"], LINE_COLUMNS = ["t", "v"];
const NO_SCENERY = { vehicles: [], paths: [], discs: [], patches: [], places: [], cones: [] };

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

// Reverses `pack` in packing.py.
async function unpack(base64) {
  const stream = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer()), split = bytes.indexOf(0);
  const columnAt = ({ offset, count, steps }) => {
    const column = new (steps ? Float64Array : Float32Array)(count), size = column.BYTES_PER_ELEMENT;
    const target = new Uint8Array(column.buffer);
    for (let plane = 0, source = split + 1 + offset; plane < size; plane++) {
      for (let i = 0; i < count; i++) target[i * size + plane] = bytes[source++];
    }
    for (let i = 0, total = 0; steps && i < count; i++) column[i] = (total += column[i]) / steps;
    return column;
  };
  const text = new TextDecoder().decode(bytes.subarray(0, split));
  return JSON.parse(text, (_, item) => (typeof item?.offset === "number" ? columnAt(item) : item));
}

function append(holder, key, item, columns) {
  const known = holder.get(key);
  if (!known) holder.set(key, item);
  else for (const name of columns) for (const cell of item[name]) known[name].push(cell);
}

class Run {
  // `shape` counts the lines and tracks, so that a view can tell when there is a new one.
  constructor(scenery) {
    this.scenery = { ...NO_SCENERY, ...scenery };
    this.checks = [];
    this.clear();
  }

  clear() {
    Object.assign(this, { tracks: new Map(), charts: new Map(), seen: new Map(), states: {}, shape: 0 });
  }

  absorb(drawing) {
    for (const track of drawing.tracks) append(this.tracks, `${track.kind} ${track.name}`, track, TRACK_COLUMNS);
    for (const { lines, ...chart } of drawing.charts) {
      const key = `${chart.rank} ${chart.subject}`;
      if (!this.charts.has(key)) this.charts.set(key, { ...chart, lines: new Map() });
      for (const line of lines) append(this.charts.get(key).lines, line.label, line, LINE_COLUMNS);
    }
    for (const sensor of drawing.seen) {
      const t = sensor.frames.map((frame) => frame.t);
      append(this.seen, `${sensor.vehicle} ${sensor.name}`, { ...sensor, t }, ["t", "frames"]);
    }
    for (const [name, fresh] of Object.entries(drawing.states ?? {})) (this.states[name] ??= []).push(...fresh);
    this.checks = drawing.checks ?? this.checks;
    this.shape = this.tracks.size + this.seen.size + this.lines().length;
  }

  // Drops samples from before `time`, and what sensors saw before `seenTime`.
  forget(time, seenTime) {
    const cut = (item, columns, count) => count > 0 && columns.forEach((name) => item[name].splice(0, count));
    for (const track of this.tracks.values()) cut(track, TRACK_COLUMNS, indexAt(track.t, time));
    for (const line of this.lines()) cut(line, LINE_COLUMNS, indexAt(line.t, time));
    for (const sensor of this.seen.values()) cut(sensor, ["t", "frames"], indexAt(sensor.t, seenTime));
    for (const states of Object.values(this.states)) states.splice(0, states.findLastIndex(({ t }) => t <= time));
  }

  lines() {
    return [...this.charts.values()].flatMap((chart) => [...chart.lines.values()]);
  }

  tracksOf(kind) {
    return [...this.tracks.values()].filter((track) => track.kind === kind);
  }

  vehicle(name) {
    return this.tracks.get(`vehicle ${name}`);
  }

  vehicleNames() {
    const listed = this.scenery.vehicles.length ? this.scenery.vehicles : this.tracksOf("vehicle");
    return listed.map((vehicle) => vehicle.name);
  }

  body(name) {
    return [...this.scenery.vehicles, ...this.scenery.actors ?? []].find((vehicle) => vehicle.name === name) ?? { length: 0, width: 0, centre: 0 };
  }

  // How far a vehicle was from its slot, or else from its path.
  errorLine(name) {
    const within = (section) => [...this.charts.values()].find((chart) => chart.section === section)?.lines.get(name);
    return within("Formation") ?? within("Path");
  }

  stateAt(name, time) {
    return this.states[name]?.findLast((state) => state.t <= time + SAME_TIME);
  }
}

// The longest time for which a sample stands for its signal.
function lifeOf(times) {
  const stride = Math.ceil(times.length / 64), intervals = [];
  for (let i = 1; i < times.length; i += stride) intervals.push(times[i] - times[i - 1]);
  return SILENCE * intervals.sort((a, b) => a - b)[Math.floor(0.75 * intervals.length)] || Infinity;
}

function jumps(track, i) {
  const east = track.x[i] - track.x[i - 1], north = track.y[i] - track.y[i - 1];
  const reach = TELEPORT * (track.t[i] - track.t[i - 1]) + 0.05;
  return track.kind === "vehicle" && east * east + north * north > reach * reach;
}

function poseAt(track, time) {
  const i = Math.max(indexAt(track.t, time), 0), j = Math.min(i + 1, track.t.length - 1);
  const span = track.t[j] - track.t[i];
  const share = span && !jumps(track, j) ? Math.max(time - track.t[i], 0) / span : 0;
  const turn = track.a[j] - track.a[i], between = (column) => column[i] + share * (column[j] - column[i]);
  return {
    x: between(track.x),
    y: between(track.y),
    speed: between(track.speed),
    yaw: track.a[i] + share * Math.atan2(Math.sin(turn), Math.cos(turn)),
  };
}
