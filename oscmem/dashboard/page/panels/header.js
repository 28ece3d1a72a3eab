// The header: bar, beat, tempo, chord, key, section, section cues, health and the list of clients.

import { addListener, sendCommand } from "../connection.js";
import { getControlValue } from "../control-values.js";
import { createElement, getElement, setText } from "../dom.js";
import { beats, chords, findLatestEvent, sections } from "../history.js";

const MAX_BEAT_INDICATORS = 12;
const ENDING = "ending";
const PLACEHOLDER = "–";
/** From the status, for the time before the first event of each kind. Empty while there is none. */
let reportedChord = "";
let reportedSection = "";

export const isRunning = () => document.body.classList.contains("running");

function showHealth(state) {
  setText(getElement("health"), state);
  getElement("health").className = state === "alive" ? "alive" : "";
}

function showTempo(bpm) {
  setText(getElement("bpm"), bpm.toFixed(1));
}

/** Show `metre`, such as "6/8", with one indicator for each beat of the bar. */
function showMetre(metre) {
  if (metre === getElement("metre").textContent) return;
  const [numerator, denominator] = metre.split("/").map(Number);
  const isCompound = denominator >= 8 && numerator % 3 === 0;
  const beatCount = isCompound ? numerator / 3 : numerator * Math.max(1, 4 / denominator);
  const indicators = Array.from({ length: Math.min(beatCount, MAX_BEAT_INDICATORS) }, () =>
    createElement("i"),
  );
  setText(getElement("metre"), metre);
  getElement("beat-indicators").replaceChildren(...indicators);
}

function showClients(clients, lateEventCount) {
  const [summary, list] = getElement("clients").children;
  setText(summary, `${clients.length} client${clients.length === 1 ? "" : "s"}`);
  list.replaceChildren(
    ...[...clients, `${lateEventCount} late events`].map((line) => createElement("li", {}, line)),
  );
}

/** Show a button for each section that can be cued, and mark the one that is. */
function showSectionButtons(status) {
  const container = getElement("section-buttons");
  if (container.dataset.names !== status.sections) {
    container.dataset.names = status.sections;
    const names = status.sections.split(" ").filter((name) => name && name !== ENDING);
    container.replaceChildren(...names.map(createSectionButton));
  }
  for (const button of container.children) button.classList.toggle("pending", button.value === status.cue);
  getElement("end").classList.toggle("pending", status.cue === ENDING);
}

function createSectionButton(name) {
  const button = createElement("button", { value: name, title: `/oscmem/section ${name}` }, name);
  button.onclick = () => sendCommand("section", name);
  return button;
}

function showActivity({ loading, pending }) {
  const boundary = getControlValue("quantise");
  const activities = [loading && `loading ${loading}…`, pending && `waiting for the ${boundary}: ${pending}`];
  setText(getElement("activity"), activities.filter(Boolean).join("; "));
}

function showStatus(status) {
  [reportedChord, reportedSection] = [status.chord, status.section];
  showSectionButtons(status);
  showActivity(status);
  document.body.classList.toggle("running", Boolean(status.running));
  getElement("start").setAttribute("aria-pressed", isRunning());
  setText(getElement("key"), status.key);
  showMetre(status.metre);
  showHealth(status.health);
  showClients(status.clients, status.late);
}

export function drawHeader(nowMs) {
  const beat = isRunning() ? findLatestEvent(beats, nowMs) : null;
  const chord = isRunning() && reportedChord && (findLatestEvent(chords, nowMs)?.symbol ?? reportedChord);
  const section = isRunning() ? (findLatestEvent(sections, nowMs)?.name ?? reportedSection) : "";
  setText(getElement("section"), section || PLACEHOLDER);
  for (const button of getElement("section-buttons").children) {
    button.classList.toggle("current", button.value === section);
  }
  setText(getElement("bar"), beat?.bar ?? PLACEHOLDER);
  setText(getElement("chord"), chord || PLACEHOLDER);
  [...getElement("beat-indicators").children].forEach((indicator, index) =>
    indicator.classList.toggle("active", index + 1 === beat?.beatNumber),
  );
}

addListener("online", (isOnline) => {
  document.body.classList.toggle("offline", !isOnline);
  if (isOnline) return;
  showHealth("reconnecting");
  document.body.classList.remove("running");
});
addListener("chord", (symbol) => (reportedChord = symbol));
addListener("health", showHealth);
addListener("tempo", showTempo);
addListener("status", showStatus);
addListener("value", (path, value) => {
  if (path === "tempo") showTempo(value);
});
