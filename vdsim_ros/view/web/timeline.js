// The time at the cursor, and the span that all charts show.

class Timeline {
  // There is data from `start` to `end`. `tick` is the length of a step, and `changed()` is told of each change.
  constructor(start, end, tick, changed) {
    Object.assign(this, { start, end, tick, changed, from: start, to: end, time: start });
  }

  get zoomed() {
    return this.to - this.from < this.end - this.start - SAME_TIME;
  }

  text(time = this.time) {
    const decimals = [2, 3, 4, 5].find((count) => Math.abs(this.tick - this.tick.toFixed(count)) < 1e-9) ?? 6;
    return `${time.toFixed(decimals)} s`;
  }

  // Goes to the nearest tick. Zoomed charts follow.
  seek(time) {
    this.time = clamp(Number((Math.round(time / this.tick) * this.tick).toFixed(9)), this.start, this.end);
    const span = this.to - this.from;
    if (this.time > this.to + SAME_TIME) this.show(this.time - 0.1 * span, span);
    if (this.time < this.from - SAME_TIME) this.show(this.time - 0.9 * span, span);
    this.changed();
  }

  show(from, span) {
    span = Math.min(Math.max(span, 2 * this.tick), this.end - this.start);
    this.from = clamp(from, this.start, this.end - span);
    this.to = this.from + span;
    this.changed();
  }

  zoomAbout(time, factor) {
    const span = this.to - this.from, shorter = Math.max(span / factor, 2 * this.tick);
    this.show(time - (time - this.from) * shorter / span, shorter);
  }

  showAll() {
    this.show(this.start, Infinity);
  }

  // Shows all, with the cursor at `time`.
  unzoom(time) {
    this.showAll();
    this.seek(time);
  }

  // Acts on a key that was pressed on a chart or on the slider.
  takeKey(event) {
    const step = this.tick * (event.shiftKey ? 10 : 1), page = (this.to - this.from) / 10;
    const act = {
      ArrowLeft: () => this.seek(this.time - step),
      ArrowRight: () => this.seek(this.time + step),
      PageDown: () => this.seek(this.time - page),
      PageUp: () => this.seek(this.time + page),
      Home: () => this.seek(this.start),
      End: () => this.seek(this.end),
      "+": () => this.zoomAbout(clamp(this.time, this.from, this.to), 2),
      "-": () => this.zoomAbout(clamp(this.time, this.from, this.to), 0.5),
      Escape: () => this.showAll(),
    }[event.key === "=" ? "+" : event.key];
    if (act && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      act();
    }
  }
}
