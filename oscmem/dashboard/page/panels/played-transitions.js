// A transition matrix computed from the note history, for voices whose model has no network.

import { notes } from "../history.js";

/** Notes of one voice that start within this interval are a chord, of which only the last note counts. */
const CHORD_WINDOW_MS = 5;
const LEVEL_PER_TRANSITION = 32;

const isSimultaneous = (note, nextNote) =>
  nextNote?.voice === note.voice && nextNote.timeMs - note.timeMs < CHORD_WINDOW_MS;

/** Return every pitch of the whole octaves, from C to B, that contain `pitches`. */
function listOctavePitches(pitches) {
  if (pitches.length === 0) return [];
  const low = 12 * Math.floor(Math.min(...pitches) / 12);
  const length = 12 * Math.ceil((Math.max(...pitches) + 1 - low) / 12);
  return Array.from({ length }, (_, index) => low + index);
}

/** Return the matrix's `labels` and `levels` for `voice`, and its `transitions` in the format of spikes. */
export function countPlayedTransitions(voice, nowMs) {
  const melody = notes.filter(
    (note, index) => note.voice === voice && note.timeMs <= nowMs && !isSimultaneous(note, notes[index + 1]),
  );
  const labels = listOctavePitches(melody.map(({ pitch }) => pitch));
  const levels = labels.map(() => labels.map(() => 0));
  const transitions = melody.slice(1).map(({ pitch, timeMs, velocity }, index) => ({
    from: melody[index].pitch,
    to: pitch,
    timeMs,
    strength: velocity / 127,
  }));
  for (const { from, to } of transitions) levels[from - labels[0]][to - labels[0]] += LEVEL_PER_TRANSITION;
  return { labels, levels, transitions };
}
