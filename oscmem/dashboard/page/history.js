// Recent events, in arrival order. They arrive `lookahead` ms early; panels draw each from its `timeMs` on.

import { addListener } from "./connection.js";

const DEFAULT_RETENTION_MS = 40_000;
const SPIKE_RETENTION_MS = 6000;
const SIGNAL_RETENTION_MS = 8000;
const DRUM_CHANNEL = 10;
const MAX_EVENTS_PER_LIST = 4000;

export const notes = [];
export const beats = [];
export const chords = [];
export const spikes = [];
export const sections = [];
/** The player's notes, whose `endMs` is Infinity while the key is down, and the chords heard in them. */
export const playerNotes = [];
export const heardChords = [];
/** `{ name, number, samples }` by the signal's label. */
export const signals = new Map();

/** Return the last event in `events` that is due at `nowMs`. */
export const findLatestEvent = (events, nowMs) => events.findLast(({ timeMs }) => timeMs <= nowMs);

// Expired events are removed here because a hidden tab receives events but gets no animation frames.
function appendEvent(events, event, retentionMs = DEFAULT_RETENTION_MS) {
  events.push(event);
  while (events.length > MAX_EVENTS_PER_LIST || events[0].timeMs < event.timeMs - retentionMs) events.shift();
}

/** Remove the events scheduled after `nowMs`, and end the sounding notes. */
function cancelFutureEvents(nowMs) {
  for (const events of [notes, beats, chords, spikes, sections]) {
    events.splice(0, Infinity, ...events.filter(({ timeMs }) => timeMs <= nowMs));
  }
  for (const note of notes) note.endMs = Math.min(note.endMs, nowMs);
}

addListener("note", (voice, pitch, velocity, durationMs, timeMs) =>
  appendEvent(notes, { voice, pitch, velocity, timeMs, endMs: timeMs + durationMs }),
);
addListener("beat", (bar, beatNumber, timeMs) => appendEvent(beats, { bar, beatNumber, timeMs }));
addListener("chord", (symbol, _pitchClasses, timeMs) => appendEvent(chords, { symbol, timeMs }));
addListener("section", (name, _bar, timeMs) => appendEvent(sections, { name, timeMs }));
addListener("heard", (symbol, _pitchClasses, timeMs) => appendEvent(heardChords, { symbol, timeMs }));
addListener("played", (pitch, velocity, channel, timeMs) => {
  const isDrum = channel === DRUM_CHANNEL;
  const heldNote = playerNotes.findLast((note) => note.pitch === pitch && note.endMs === Infinity);
  if (heldNote && !isDrum) heldNote.endMs = timeMs;
  const endMs = isDrum ? timeMs : Infinity;
  if (velocity > 0) appendEvent(playerNotes, { pitch, velocity, isDrum, timeMs, endMs });
});
addListener("spike", (voice, network, from, to, strength, timeMs) =>
  appendEvent(spikes, { voice, network, from, to, strength, timeMs }, SPIKE_RETENTION_MS),
);
addListener("signal", (name, number, value, timeMs) => {
  const label = name === "pulse" ? name : `${name} ${number}`;
  if (!signals.has(label)) signals.set(label, { name, number, samples: [] });
  appendEvent(signals.get(label).samples, { value, timeMs }, SIGNAL_RETENTION_MS);
});
addListener("off", cancelFutureEvents);
// Changes are missed while offline. The header takes the current chord and section from the status.
addListener("online", () => (chords.length = sections.length = 0));
