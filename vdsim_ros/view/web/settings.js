// Sliders for the plant's live settings, and the switches of faults.

const USUAL_SETTINGS = ["world.mu", "actuator.steer.dead_time_s", "actuator.steer.tau_s", "network.delay_s"];
const SLIDER_PERIOD = 120;  // ms between two requests of a slider that is being dragged
const ECHO_TIME = 1500;  // ms for which a slider trusts its own value more than the plant's
const USUAL_FAULT_VALUES = { actuator_gain: 0.5, command_loss: 0.5, friction: 0.3 };
const FAULT_UNITS = {
  sensor_bias: "in the sensor's SI unit", actuator_gain: "times", command_loss: "of the commands", link_corrupt: "of the frames", friction: "μ",
  sensor_delay: "s", actuator_lag: "s", actuator_delay: "s", command_delay: "s",
};

// Many settings have no upper limit. Their sliders span a useful range, and the field takes any value.
function sliderRange({ value, low, above, high, unit }) {
  const size = Math.abs(value) < 1e6 ? Math.abs(value) : 0, usual = Math.max(3 * size, unit === "m/s" ? 20 : 1);
  return [Math.max(low ?? above ?? -usual, -usual), Math.min(high ?? usual, usual)];
}

class Settings {
  constructor(view, offers, ask) {
    Object.assign(this, { view, ask, offered: offers.settings, onBoard: offers.on_board, added: [...USUAL_SETTINGS], rows: [], changed: {} });
    byId("more").onchange = ({ target }) => {
      this.added.push(target.value);
      this.arrange();
    };
    this.arrange();
  }

  // Shows those of the world and of the chosen vehicle, each by its key under the vehicle.
  arrange() {
    const prefix = `vehicles.${this.view.subject}.`, more = byId("more");
    const own = new Map(this.offered.filter(({ key }) => key.startsWith(prefix) || !key.startsWith("vehicles."))
      .map((setting) => [setting.key.replace(prefix, ""), setting]));
    byId("sliders").replaceChildren();
    this.rows = this.added.filter((name) => own.has(name)).map((name) => this.addRow(name, own.get(name)));
    const real = this.onBoard[this.view.subject];
    if (real.length) element("p", byId("sliders"), `The board moves ${real.join(" and ")}, so no delay or lag of that can be set here.`, "hint");
    more.replaceChildren();
    element("option", more, "Add a setting…").value = "";
    for (const name of own.keys()) if (!this.added.includes(name)) element("option", more, name);
    this.show(this.changed);
  }

  addRow(name, setting) {
    const row = element("div", byId("sliders"), "", "setting"), isFlag = typeof setting.value === "boolean";
    const [min, max] = sliderRange(setting), state = { setting, touchedAt: -Infinity, timer: 0 };
    element("small", element("span", row, setting.unit ? `${name}, ${setting.unit}` : name), setting.doc, "hint");
    state.inputs = (isFlag ? ["checkbox"] : ["range", "number"]).map((type) => {
      const input = Object.assign(element("input", row), { type, step: "any", autocomplete: "off" });
      input.setAttribute("aria-label", name);
      if (type === "range") Object.assign(input, { min, max, step: 10 ** Math.floor(Math.log10((max - min) / 100)) });
      input[type === "range" ? "oninput" : "onchange"] = () => {
        if (input.value === "") return;
        const value = isFlag ? input.checked : Number(input.value);
        Object.assign(state, { value, touchedAt: performance.now() });
        for (const other of state.inputs) if (other !== input) other.value = value;
        state.timer ||= setTimeout(() => {
          state.timer = 0;
          this.ask({ do: "set", key: setting.key, value: state.value });
        }, SLIDER_PERIOD);
      };
      return input;
    });
    return state;
  }

  // The plant has the last word, so a value that it refused goes back.
  show(changed) {
    this.changed = changed;
    for (const { setting, inputs, touchedAt } of this.rows) {
      const value = changed[setting.key] ?? setting.value;
      for (const input of performance.now() - touchedAt > ECHO_TIME ? inputs : []) {
        if (input.type === "checkbox") input.checked = value;
        else if (input.type === "range" || input !== document.activeElement) input.value = value;
      }
    }
  }
}

class FaultSwitch {
  constructor(view, offers, ask) {
    Object.assign(this, { view, offers });
    const [type, part, value] = ["type", "part", "value"].map((name) => byId(`fault-${name}`));
    type.onchange = () => this.showFields();
    byId("fault-on").onclick = () => {
      const fault = { type: type.value };
      if (type.value !== "friction") fault.vehicle = view.subject;
      if (!part.hidden) fault[type.value.startsWith("sensor") ? "sensor" : "channel"] = part.value;
      if (!value.hidden) fault.value = value.valueAsNumber;
      ask({ do: "fault", fault, on: true });
    };
    this.arrange();
  }

  arrange() {
    const wired = this.offers.wired.includes(this.view.subject), modelled = this.offers.channels[this.view.subject].length;
    byId("fault-type").replaceChildren();
    for (const kind of Object.keys(this.offers.faults)) {
      if (kind.startsWith("link") ? wired : modelled || !kind.startsWith("actuator")) element("option", byId("fault-type"), kind);
    }
    this.showFields();
  }

  showFields() {
    const { offers } = this, kind = byId("fault-type").value, range = offers.faults[kind], [min, max] = range ?? [];
    const parts = kind.startsWith("sensor") ? offers.sensors[this.view.subject] : kind.startsWith("actuator") ? offers.channels[this.view.subject] : [];
    byId("fault-part").replaceChildren();
    byId("fault-part").hidden = !parts.length;
    for (const name of parts) element("option", byId("fault-part"), name);
    Object.assign(byId("fault-value"), { hidden: !range, min, max, value: USUAL_FAULT_VALUES[kind] ?? 0.2 });
    setText(byId("fault-unit"), FAULT_UNITS[kind] ?? "");
  }
}
