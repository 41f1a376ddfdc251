// The live page's tables. They change in place, so that a click is never lost to a redrawing.

// A cell is a text, or has any of `text`, `badge` (with its `style`), and `button` (with `act` and `style`).
function fillTable(table, rows) {
  while (table.rows.length > rows.length) table.deleteRow(-1);
  rows.forEach((cells, index) => {
    const row = table.rows[index] ?? table.insertRow();
    cells.forEach((given, column) => {
      const cell = row.cells[column] ?? row.insertCell(), content = typeof given === "string" ? { text: given } : given;
      if (!cell.children.length) for (const tag of ["strong", "span", "button"]) element(tag, cell);
      const [badge, text, button] = cell.children;
      setText(text, content.text ?? "");
      setText(badge, content.badge ?? "");
      setText(button, content.button ?? "");
      Object.assign(badge, { hidden: !content.badge, className: `badge ${content.style}` });
      Object.assign(button, { hidden: !content.button, className: content.style ?? "", onclick: content.act ?? null });
    });
  });
  const holder = table.closest("section > div:not(.scrolls)");
  if (holder) holder.hidden = !rows.length;
}

function checkRow(check, judged, view) {
  const { passed, value, worst } = check, open = !judged && check.only_last;
  const waiting = !judged && (value === null || (open && !passed));
  const badge = judged ? (passed ? "pass" : "fail") : waiting ? "not yet" : passed ? "met" : "not met";
  const link = worst && !open && worst.time >= view.timeline.start && {
    button: `${worst.words} at\u00a0${worst.time.toFixed(2)}\u00a0s`, style: "link", act: () => view.showCheck(check),
  };
  return [{ badge, style: waiting ? "idle" : passed ? "pass" : "fail" }, check.name, { text: check.message, ...link }];
}

function lapRow(lap) {
  const penalty = lap.corrected_time - lap.time;
  return [
    lap.vehicle, lap.counted ? `lap ${lap.lap}` : "cut the course", `${lap.time.toFixed(3)}\u00a0s`,
    penalty ? `+${figure(penalty)}\u00a0s of penalties` : "",
  ];
}

// `ask` sends a request, and is null where nothing can be changed.
function showTables(tables, view, ask) {
  fillTable(byId("vehicles"), tables.vehicles.map(({ name, speed, why }) => [
    { button: name, style: "link", act: () => view.choose(name) }, `${speed}\u00a0m/s`, why && `Not moving: ${why}`,
  ]));
  fillTable(byId("links"), tables.links.map(({ name, state, text }) => [
    { badge: state, style: { armed: "pass", failed: "fail", disarmed: "idle" }[state] }, name, text,
    { button: ask && (state === "armed" || tables.lock) ? "Disarm" : "", act: () => ask({ do: "disarm", vehicle: name }) },
  ]));
  fillTable(byId("checks"), view.run.checks.map((check) => checkRow(check, tables.judged, view)));
  fillTable(byId("laps"), tables.laps.toReversed().map(lapRow));
  fillTable(byId("events"), tables.events.toReversed().map(({ time, text }) => [`${time.toFixed(2)}\u00a0s`, text]));
  fillTable(byId("active"), tables.faults.map(({ label, fault }) => [
    { badge: "fault", style: "warn" }, typeof fault?.value === "number" ? `${label} ${fault.value}` : label,
    { button: ask && fault && !tables.lock ? "Switch off" : "", act: () => ask({ do: "fault", fault, on: false }) },
  ]));
}
