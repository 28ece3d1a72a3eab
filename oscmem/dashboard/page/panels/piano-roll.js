// The piano roll. Notes start at the playhead on the right and scroll left.

import { drawRectangle, drawText, prepareCanvas } from "../canvas.js";
import { isDrumVoice } from "../control-values.js";
import { getElement } from "../dom.js";
import { beats, chords, heardChords, notes, playerNotes } from "../history.js";
import { formatPitch, isBlackKey } from "../notation.js";
import { COLORS, getVoiceColor } from "../theme.js";

const PIXELS_PER_MS = 0.07;
const CHORD_ROW_HEIGHT_PX = 40;
const LABEL_ROW_Y_PX = { heard: 11, chord: 29 };
const KEYBOARD_WIDTH_PX = 44;
const KEY_COLORS = { white: "#414b5c", black: "#11151b", whiteLane: "#0e1218" };
const MIN_RANGE_SEMITONES = 24;
const MIN_MARGIN_SEMITONES = 2;
/** Fraction of the distance to its target that a bound of `pitchRange` moves in one frame. */
const RANGE_SMOOTHING = { expand: 0.3, contract: 0.03 };
const pitchRange = { low: 52, high: 80 };

export function drawPianoRoll(nowMs) {
  const { context, width, height } = prepareCanvas(getElement("piano-roll"));
  const playheadX = width - KEYBOARD_WIDTH_PX;
  const timeToX = (timeMs) => playheadX - (nowMs - timeMs) * PIXELS_PER_MS;
  const visibleNotes = [
    ...notes.filter(({ voice }) => !isDrumVoice(voice)),
    ...playerNotes.filter(({ isDrum }) => !isDrum),
  ].filter((note) => note.timeMs <= nowMs && timeToX(note.endMs) > 0);
  updatePitchRange(visibleNotes.map(({ pitch }) => pitch));
  const laneHeight = (height - CHORD_ROW_HEIGHT_PX) / (pitchRange.high - pitchRange.low + 1);
  const pitchToY = (pitch) => CHORD_ROW_HEIGHT_PX + (pitchRange.high - pitch) * laneHeight;
  const layout = { height, playheadX, laneHeight, timeToX, pitchToY };

  drawKeyboard(context, layout);
  drawBeatLines(context, layout, nowMs);
  drawLabels(context, layout, chords, nowMs, LABEL_ROW_Y_PX.chord, COLORS.text);
  for (const note of visibleNotes) drawNote(context, layout, note, nowMs);
  drawLabels(context, layout, heardChords, nowMs, LABEL_ROW_Y_PX.heard, COLORS.player, "you: ");
  drawRectangle(context, COLORS.text, playheadX, CHORD_ROW_HEIGHT_PX, 1, height, 0.7);
}

/** Move `pitchRange` one frame towards the range of `pitches`. */
function updatePitchRange(pitches) {
  if (pitches.length === 0) return;
  const [low, high] = [Math.min(...pitches), Math.max(...pitches)];
  const margin = Math.max(MIN_MARGIN_SEMITONES, (MIN_RANGE_SEMITONES - (high - low)) / 2);
  const { expand, contract } = RANGE_SMOOTHING;
  pitchRange.low += (low - margin - pitchRange.low) * (low < pitchRange.low ? expand : contract);
  pitchRange.high += (high + margin - pitchRange.high) * (high > pitchRange.high ? expand : contract);
}

function drawKeyboard(context, { playheadX, laneHeight, pitchToY }) {
  for (let pitch = Math.ceil(pitchRange.low); pitch <= pitchRange.high; pitch++) {
    const y = pitchToY(pitch);
    if (!isBlackKey(pitch)) drawRectangle(context, KEY_COLORS.whiteLane, 0, y, playheadX, laneHeight);
    drawRectangle(
      context,
      isBlackKey(pitch) ? KEY_COLORS.black : KEY_COLORS.white,
      playheadX + 2,
      y,
      14,
      laneHeight,
    );
    if (pitch % 12 === 0) drawText(context, formatPitch(pitch), playheadX + 21, y + laneHeight / 2);
  }
}

function drawBeatLines(context, { height, timeToX }, nowMs) {
  for (const { beatNumber, timeMs } of beats) {
    if (timeMs > nowMs) continue;
    const [color, alpha] = beatNumber === 1 ? [COLORS.barLine, 1] : [COLORS.gridLine, 0.6];
    drawRectangle(context, color, timeToX(timeMs), CHORD_ROW_HEIGHT_PX, 1, height, alpha);
  }
}

/** Draw the `symbol` of each of `events`, omitting any that would overlap the previous one. */
function drawLabels(context, { timeToX }, events, nowMs, y, color, prefix = "") {
  let minX = -Infinity;
  for (const { symbol, timeMs } of events) {
    const x = timeToX(timeMs);
    if (timeMs > nowMs || x < minX) continue;
    drawText(context, prefix + symbol, x + 3, y, { color, fontSize: 13 });
    minX = x + context.measureText(prefix + symbol).width + 6;
  }
}

/** Draw `note` with an opacity that rises with its velocity. While it sounds, highlight it and its key. */
function drawNote(context, { playheadX, laneHeight, timeToX, pitchToY }, note, nowMs) {
  const [left, right] = [timeToX(note.timeMs), timeToX(Math.min(nowMs, note.endMs))];
  const [top, height] = [pitchToY(note.pitch), Math.max(3, laneHeight - 0.5)];
  const color = note.voice ? getVoiceColor(note.voice) : COLORS.player;
  drawRectangle(context, color, left, top, Math.max(2, right - left - 1), height, 0.35 + note.velocity / 160);
  if (note.endMs > nowMs) {
    drawRectangle(context, color, left - 2, top - 3, right - left + 20, height + 6, 0.25);
    drawRectangle(context, color, playheadX, top, 16, height);
  }
}
