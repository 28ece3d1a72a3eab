// One widget for each row of the control table. They act on the selected voice, or on all.

import { ADDRESS_PREFIX, addListener, emitEvent } from "../connection.js";
import {
  ALL_VOICES,
  controls,
  getControlPath,
  getControlState,
  getSelectedVoice,
  getVoiceName,
  listVoices,
  selectVoice,
  setControl,
} from "../control-values.js";
import { createElement, getElement, setText } from "../dom.js";
import { createWidget } from "../widgets/inputs.js";

/** Controls that tell the voices apart, so that setting one for all would erase the line-up. */
const SINGLE_VOICE_CONTROLS = ["role", "low", "high", "instrument", "pan", "level", "mute"];
/** A function that updates the widget, by control name. */
const refreshersByName = new Map();
let hasMorphTarget = true;

const lacksMorphTarget = (name) => name.startsWith("morph") && !hasMorphTarget;

/** Return the body of the collapsible section `groupName`, which is created on first use. */
function getGroupContainer(groupName) {
  const id = `group-${groupName}`;
  if (!getElement(id)) {
    const summary = createElement("summary", {}, groupName);
    getElement("groups").append(createElement("details", {}, summary, createElement("div", { id })));
  }
  return getElement(id);
}

/** Add the widget of `control` to its placeholder in index.html, or else to its group. Returns its refresher. */
function mountWidget(control) {
  const { name } = control;
  const title = name.replaceAll("_", " ");
  const { element, setState } = createWidget(control, title, (value) =>
    setControl(name, value, getSelectedVoice()),
  );
  const nameLabel = createElement("span", { class: "name" }, title, createElement("small", {}, control.unit));
  const [addressLabel, hintLabel] = [createElement("code"), createElement("span", { class: "hint" })];
  const container =
    document.querySelector(`[data-control="${name}"]`) ??
    getGroupContainer(control.group).appendChild(createElement("div", { "data-control": name }));
  container.title = control.help;
  container.append(element, nameLabel, addressLabel, hintLabel);

  return (voice) => {
    const state = getControlState(name, voice);
    setState(state);
    element.classList.toggle("pending", state.isPending);
    element.inert = voice === ALL_VOICES && listVoices().length > 1 && SINGLE_VOICE_CONTROLS.includes(name);
    setText(addressLabel, ADDRESS_PREFIX + getControlPath(name, voice));
    setText(hintLabel, element.inert ? "choose a voice" : lacksMorphTarget(name) ? "no target" : "");
  };
}

function refreshWidgets() {
  const voice = getSelectedVoice();
  for (const [name, control] of controls) {
    if (!refreshersByName.has(name)) refreshersByName.set(name, mountWidget(control));
    refreshersByName.get(name)(voice);
  }
  getElement("all-voices").setAttribute("aria-pressed", voice === ALL_VOICES);
  setText(getElement("voice-name"), voice === ALL_VOICES ? "or choose one in the mixer" : getVoiceName(voice));
}

getElement("all-voices").onclick = () => selectVoice(ALL_VOICES);
addListener("controls_changed", refreshWidgets);
addListener("status", (status) => {
  if (hasMorphTarget === Boolean(status.morph_style)) return;
  hasMorphTarget = !hasMorphTarget;
  refreshWidgets();
});
addListener("control_sent", (name) => {
  if (lacksMorphTarget(name)) emitEvent("notice", name, 'has no effect until you choose a style under "Morph to"');
});
