// The control values that the server has reported, those sent and not yet in effect, and the selected voice.
// Emits `voice_selected`, and one `controls_changed` after each batch of changes.

import { addListener, emitEvent, sendCommand, sendMessage } from "./connection.js";

export const ALL_VOICES = 0;
/** A sent value that the status does not list as waiting is dropped after this long. */
const PENDING_TIMEOUT_MS = 1000;
/** OSC carries floats in 32 bits. */
const FLOAT_TOLERANCE = 1e-4;
/** The rows of the control table, by name. */
export const controls = new Map();
const valuesByPath = new Map();
/** `{ value, sentMs }` by path. */
const pendingByPath = new Map();
let selectedVoice = ALL_VOICES;
let isChangeQueued = false;

const areEqual = (first, second) => first === second || Math.abs(first - second) < FLOAT_TOLERANCE;

export const getSelectedVoice = () => selectedVoice;
export const listVoices = () => Array.from({ length: valuesByPath.get("voices") ?? 0 }, (_, index) => index + 1);
export const isDrumVoice = (voice) => getControlValue("role", voice) === "drums";

export function selectVoice(voice) {
  selectedVoice = voice;
  emitEvent("voice_selected");
  queueChangeEvent();
}

/** Return the voice's number and role, as "2 Bass". */
export function getVoiceName(voice) {
  const role = getControlValue("role", voice) ?? "voice";
  return `${voice} ${role[0].toUpperCase()}${role.slice(1)}`;
}

/** Return the OSC path that sets the control `name` for `voice`. */
export function getControlPath(name, voice = ALL_VOICES) {
  return controls.get(name)?.per_voice && voice !== ALL_VOICES ? `voice/${voice}/${name}` : name;
}

const getPending = (name, voice) => pendingByPath.get(getControlPath(name, voice)) ?? pendingByPath.get(name);

/** Return the pending value of the control `name` for `voice`, or else the reported one. */
export function getControlValue(name, voice = ALL_VOICES) {
  const reportedValue = valuesByPath.get(getControlPath(name, voice)) ?? valuesByPath.get(name);
  return getPending(name, voice)?.value ?? reportedValue ?? controls.get(name)?.default;
}

/** Return `{ value, isMixed, isPending }`. Where the voices differ, a number is their maximum. */
export function getControlState(name, voice) {
  const spansVoices = voice === ALL_VOICES && controls.get(name).per_voice && listVoices().length > 0;
  const values = (spansVoices ? listVoices() : [voice]).map((each) => getControlValue(name, each));
  const isMixed = values.some((value) => !areEqual(value, values[0]));
  const value = typeof values[0] === "number" ? Math.max(...values) : values[0];
  return { value, isMixed, isPending: Boolean(getPending(name, voice)) };
}

export function setControl(name, value, voice = ALL_VOICES) {
  const path = getControlPath(name, voice);
  if (sendCommand(path, value)) {
    if (path === name) deleteVoiceEntries(pendingByPath, name);
    if (typeof value === typeof controls.get(name).default) {
      pendingByPath.set(path, { value, sentMs: performance.now() });
    }
    emitEvent("control_sent", name);
  }
  queueChangeEvent();
}

function deleteVoiceEntries(entriesByPath, name) {
  for (const path of entriesByPath.keys()) if (path.endsWith(`/${name}`)) entriesByPath.delete(path);
}

function queueChangeEvent() {
  if (isChangeQueued) return;
  isChangeQueued = true;
  queueMicrotask(() => {
    isChangeQueued = false;
    emitEvent("controls_changed");
  });
}

function dropPending(shouldDrop) {
  for (const [path, pending] of pendingByPath) {
    if (shouldDrop(path, pending) && pendingByPath.delete(path)) queueChangeEvent();
  }
}

addListener("setup", (setup) => {
  for (const control of setup.controls) controls.set(control.name, control);
  queueChangeEvent();
});
addListener("value", (path, value) => {
  if (controls.get(path)?.per_voice) deleteVoiceEntries(valuesByPath, path);
  // A bass has its own default for `low`, and the server announces only the role.
  if (/\brole$/.test(path) && valuesByPath.get(path) !== value) {
    for (const voice of listVoices()) sendMessage(getControlPath("low", voice));
  }
  valuesByPath.set(path, value);
  if (areEqual(pendingByPath.get(path)?.value, value)) pendingByPath.delete(path);
  if (path === "voices" && selectedVoice > value) selectVoice(ALL_VOICES);
  queueChangeEvent();
});
addListener("status", (status, nowMs) => {
  const waitingPaths = `${status.pending} ${status.loading}`.split(" ");
  dropPending((path, { sentMs }) => nowMs - sentMs > PENDING_TIMEOUT_MS && !waitingPaths.includes(path));
});
addListener("error", (command) => dropPending((path) => path === command || command === "dashboard"));
addListener("online", () => dropPending(() => true));
