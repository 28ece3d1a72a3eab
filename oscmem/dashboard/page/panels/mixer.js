// A strip for each voice, and the piano roll's legend.

import { addListener } from "../connection.js";
import {
  ALL_VOICES,
  controls,
  getControlState,
  getControlValue,
  getSelectedVoice,
  getVoiceName,
  listVoices,
  selectVoice,
  setControl,
} from "../control-values.js";
import { createElement, getElement, setText } from "../dom.js";
import { COLORS, getVoiceColor } from "../theme.js";
import { createMenu } from "../widgets/inputs.js";
import { createKnob } from "../widgets/knob.js";

const KNOB_CONTROLS = ["level", "voltage", "lock"];
/** `{ element, legendItem, refresh }` for each voice. */
const strips = [];
const playerLegendItem = createLegendItem(COLORS.player, "You");
let instrumentNames = [];
/** The voices that were muted before a solo began. */
let mutedBeforeSolo = [];

const isMuted = (voice) => Boolean(getControlValue("mute", voice));
/** Solo is made of mutes, so that other clients, saves and recordings all agree with the page. */
const isSoloed = (voice) =>
  listVoices().length > 1 && listVoices().every((other) => isMuted(other) === (other !== voice));

function toggleSolo(voice) {
  const wasSoloed = isSoloed(voice);
  if (!listVoices().some(isSoloed)) mutedBeforeSolo = listVoices().filter(isMuted);
  for (const other of listVoices()) {
    const shouldMute = wasSoloed ? mutedBeforeSolo.includes(other) : other !== voice;
    if (shouldMute !== isMuted(other)) setControl("mute", Number(shouldMute), other);
  }
}

function createLegendItem(color, text = "") {
  const item = createElement("span", {}, text);
  item.style.setProperty("--tint", color);
  return item;
}

function createButton(className, text, label, onClick) {
  const button = createElement("button", { class: className, "aria-label": label, title: label }, text);
  button.onclick = onClick;
  return button;
}

function createStrip(voice) {
  const toggleSelection = () => selectVoice(getSelectedVoice() === voice ? ALL_VOICES : voice);
  const nameButton = createButton("voice", "", `select voice ${voice}`, toggleSelection);
  const toggleMute = () => setControl("mute", Number(!isMuted(voice)), voice);
  const muteButton = createButton("mute", "M", `mute voice ${voice}`, toggleMute);
  const soloButton = createButton("solo", "S", `solo voice ${voice}`, () => toggleSolo(voice));
  const bindWidget = (create, name, control = controls.get(name)) => ({
    name,
    ...create(control, `voice ${voice} ${name}`, (value) => setControl(name, value, voice)),
  });
  const soundMenu = bindWidget(createMenu, "instrument", { choices: instrumentNames });
  const knobs = KNOB_CONTROLS.map((name) => bindWidget(createKnob, name));
  for (const { name, element } of knobs) element.append(createElement("small", {}, name));
  const element = createElement(
    "div",
    { class: "strip" },
    createElement("div", { class: "row" }, nameButton, muteButton, soloButton),
    soundMenu.element,
    createElement("div", { class: "row" }, ...knobs.map((knob) => knob.element)),
  );
  const legendItem = createLegendItem(getVoiceColor(voice));
  element.style.setProperty("--tint", getVoiceColor(voice));

  function refresh() {
    setText(nameButton, getVoiceName(voice));
    setText(legendItem, getVoiceName(voice));
    nameButton.setAttribute("aria-pressed", getSelectedVoice() === voice);
    muteButton.setAttribute("aria-pressed", isMuted(voice));
    muteButton.classList.toggle("pending", getControlState("mute", voice).isPending);
    soloButton.setAttribute("aria-pressed", isSoloed(voice));
    element.classList.toggle("muted", isMuted(voice));
    for (const widget of [soundMenu, ...knobs]) {
      const state = getControlState(widget.name, voice);
      widget.setState(state);
      widget.element.classList.toggle("pending", state.isPending);
    }
  }
  return { element, legendItem, refresh };
}

addListener("setup", ({ instruments }) => (instrumentNames = instruments.toSorted()));
addListener("controls_changed", () => {
  const voices = listVoices();
  if (voices.length !== strips.length) {
    strips.splice(0, Infinity, ...voices.map((voice) => strips[voice - 1] ?? createStrip(voice)));
    getElement("mixer").replaceChildren(...strips.map(({ element }) => element));
    getElement("legend").replaceChildren(...strips.map(({ legendItem }) => legendItem), playerLegendItem);
  }
  for (const strip of strips) strip.refresh();
});
