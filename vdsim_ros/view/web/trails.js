// Where things have been and will go, in their own colours or coloured by speed or error.

const SHADES = ["#46327e", "#3f4d8f", "#31688e", "#27828e", "#1fa187", "#3fb86f", "#7cc74a", "#bfc42a", "#f0a81e", "#e8542a"];
const FINEST = 4;  // px: samples closer than this are passed over

// Adds a track's samples from `first` to `last` to the path that `pathAt(index)` gives for each.
function traceTrack(camera, track, first, last, pathAt) {
  const { x, y } = track, { scale } = camera;
  const west = camera.width / 2 - camera.x * scale, north = camera.height / 2 + camera.y * scale;
  let left = west + x[first] * scale, top = north - y[first] * scale, open = null;
  for (let i = first + 1; i <= last; i++) {
    const across = west + x[i] * scale, down = north - y[i] * scale;
    const beside = Math.max(across, left) < -FINEST || Math.min(across, left) > camera.width + FINEST;
    if (beside || Math.max(down, top) < -FINEST || Math.min(down, top) > camera.height + FINEST || jumps(track, i)) {
      open = null;
    } else if (Math.abs(across - left) + Math.abs(down - top) < FINEST && i < last) {
      continue;
    } else {
      const path = pathAt(i);
      if (path !== open) path.moveTo(left, top);
      path.lineTo(across, down);
      open = path;
    }
    left = across;
    top = down;
  }
}

function drawTrail(pen, camera, track, [first, last], color, width, dash) {
  pen.beginPath();
  if (first < last) traceTrack(camera, track, first, last, () => pen);
  strokePath(pen, color, width, dash);
}

// `by` is "speed" or "error". Returns the range that the shades cover, or nothing if there is no such value.
function drawShadedTrails(pen, camera, run, by) {
  const sources = run.tracksOf("vehicle").map((track) => (
    { track, line: by === "speed" ? { t: track.t, v: track.speed } : run.errorLine(track.name) }
  )).filter(({ line }) => line);
  if (!sources.length) return undefined;
  const [low, high] = sources.reduce((range, { line }) => extent(line.v, range), [by === "error" ? 0 : Infinity, -Infinity]);
  const paths = SHADES.map(() => new Path2D());
  for (const { track, line } of sources) {
    traceTrack(camera, track, 0, track.t.length - 1, (i) => {
      const value = line.v[Math.max(indexAt(line.t, track.t[i]), 0)];
      return paths[Math.min(Math.floor((value - low) / (high - low || 1) * SHADES.length), SHADES.length - 1)];
    });
  }
  Object.assign(pen, { lineWidth: 3.5, lineCap: "round" });
  paths.forEach((path, shade) => {
    pen.strokeStyle = SHADES[shade];
    pen.stroke(path);
  });
  pen.lineCap = "butt";
  return [low, high];
}
