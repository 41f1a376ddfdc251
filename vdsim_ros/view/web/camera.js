// Which part of the world the map shows, with north up.

class Camera {
  // It is `fitted` until the user moves it. `scale` is in pixels for a metre.
  constructor() {
    Object.assign(this, { x: 0, y: 0, scale: 1, width: 1, height: 1, fitted: true });
  }

  place(x, y) {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 - (y - this.y) * this.scale];
  }

  world({ x, y }) {
    return { x: this.x + (x - this.width / 2) / this.scale, y: this.y - (y - this.height / 2) / this.scale };
  }

  shows(x, y, margin = 0) {
    const [left, top] = this.place(x, y);
    return left >= margin && top >= margin && left <= this.width - margin && top <= this.height - margin;
  }

  pan(across, down) {
    Object.assign(this, { x: this.x - across / this.scale, y: this.y + down / this.scale, fitted: false });
  }

  zoom(point, factor) {
    const before = this.world(point);
    this.scale = clamp(this.scale * factor, 1e-4, 1e4);
    const after = this.world(point);
    Object.assign(this, { x: this.x + before.x - after.x, y: this.y + before.y - after.y, fitted: false });
  }

  fit([west, east], [south, north], margin) {
    if (west > east) return;
    const room = (pixels, metres) => Math.max(pixels - 56, 1) / (metres + margin);
    const scale = Math.min(room(this.width, east - west), room(this.height, north - south));
    Object.assign(this, { x: (west + east) / 2, y: (south + north) / 2, scale, fitted: true });
  }
}

// Writes names so that none lies on another, on a vehicle, or past the edge. One that finds no room is left out.
class Labels {
  constructor(pen, width, height) {
    Object.assign(this, { pen, width, height, taken: [] });
  }

  reserve(left, top, right, bottom) {
    this.taken.push({ left, top, right, bottom });
  }

  // At a left end and a baseline. Returns whether there was room.
  put(text, left, baseline, color) {
    const { pen } = this, right = left + pen.measureText(text).width, top = baseline - 10, bottom = baseline + 3;
    const meets = (box) => left < box.right && box.left < right && top < box.bottom && box.top < bottom;
    if (left < 1 || top < 0 || right > this.width - 1 || bottom > this.height || this.taken.some(meets)) return false;
    this.reserve(left - 3, top, right + 3, bottom);
    Object.assign(pen, { fillStyle: theme.card, globalAlpha: 0.8 });
    pen.fillRect(left - 2, top, right - left + 4, bottom - top);
    Object.assign(pen, { fillStyle: color, globalAlpha: 1 });
    pen.fillText(text, left, baseline);
    return true;
  }

  beside(text, x, y, reach, color = theme.ink) {
    if (x < 0 || y < 0 || x > this.width || y > this.height) return;
    const width = this.pen.measureText(text).width;
    for (const away of [reach + 2, reach + 16, reach + 30]) {
      for (const [east, south] of [[0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1], [1, 0], [-1, 0]]) {
        const left = x + east * away + (east - 1) * width / 2, baseline = y + south * (away + 7) + 3.5;
        if (!this.put(text, left, baseline, color)) continue;
        if (away > reach + 2) stroke(this.pen, theme.faint, 0.7, [[x, y], [x + east * (away - 2), y + south * away]]);
        return;
      }
    }
  }
}
