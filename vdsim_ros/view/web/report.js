// The report's own controls: playback, the slider, and the links to moments.

function startReport(drawing) {
  const [run, other] = [drawing, drawing.other].map((part) => {
    const made = part && new Run(part.scenery);
    made?.absorb(part);
    return made;
  });
  const tracks = [...run.tracks.values(), ...other?.tracks.values() ?? []];
  const [start, last] = extent(tracks.flatMap((track) => [track.t[0], track.t.at(-1)]));
  const view = new RunView(run, other, start, Math.max(last, start + 0.01)), { timeline } = view;
  const slider = Object.assign(byId("time"), { min: timeline.start, max: timeline.end });
  let remembering = 0;

  function setPlaying(playing) {
    view.moving = playing;
    byId("play").textContent = playing ? "Pause" : "Play";
    view.changed();
    let at = performance.now(), exact = timeline.time, reached = exact;
    const advance = () => {
      if (!view.moving || playback !== advance) return;
      const now = performance.now();
      exact = (timeline.time === reached ? exact : timeline.time) + (now - at) / 1000 * byId("pace").value;
      timeline.seek(exact);
      [at, reached] = [now, timeline.time];
      if (exact >= timeline.end) setPlaying(false); else requestAnimationFrame(advance);
    };
    playback = advance;
    requestAnimationFrame(advance);
  }
  let playback = null;

  // The address keeps the vehicle and the time, for Back and for passing on.
  function recall() {
    const asked = new URLSearchParams(location.hash.slice(1));
    view.choose(asked.get("vehicle"));
    timeline.seek(Number(asked.get("t")) || 0);
  }
  const remember = () => history.replaceState(null, "", `#${new URLSearchParams({ vehicle: view.subject, t: timeline.time })}`);

  view.drawn = () => {
    slider.value = timeline.time;
    slider.setAttribute("aria-valuetext", timeline.text());
    clearTimeout(remembering);
    remembering = setTimeout(remember, 300);
  };
  slider.oninput = () => timeline.seek(Number(slider.value));
  slider.onkeydown = (event) => timeline.takeKey(event);
  byId("play").onclick = () => {
    if (!view.moving && timeline.time >= timeline.end - SAME_TIME) timeline.seek(timeline.start);
    setPlaying(!view.moving);
  };
  for (const button of document.querySelectorAll("[data-time]")) {
    button.onclick = () => {
      setPlaying(false);
      view.choose(button.dataset.vehicle);
      timeline.seek(Number(button.dataset.time));
    };
  }
  for (const button of document.querySelectorAll("[data-check]")) {
    const judged = button.dataset.run === "B" ? other : run;
    button.onclick = () => {
      setPlaying(false);
      view.showCheck(judged.checks[button.dataset.check], judged);
    };
  }
  addEventListener("hashchange", recall);
  recall();
  view.draw();
  return view;
}

unpack(byId("drawing").textContent).then((drawing) => {
  window.view = startReport(drawing);
  document.body.removeAttribute("aria-busy");
});
