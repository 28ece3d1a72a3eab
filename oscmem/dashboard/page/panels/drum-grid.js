// The drum step grid: a row for each drum and a column for each step of the bar.
// Hits of the current bar are bright. Ahead of the playhead, those of the previous bar are dim.

import { drawRectangle, drawText, prepareCanvas } from "../canvas.js";
import { isDrumVoice, listVoices } from "../control-values.js";
import { getElement } from "../dom.js";
import { beats, notes, playerNotes } from "../history.js";
import { formatDrum } from "../notation.js";
import { COLORS, getVoiceColor } from "../theme.js";

const LABEL_WIDTH_PX = 48;
const MAX_ROW_COUNT = 9;
/** Steps in a beat. The one that fits the hits best is drawn, and the first on a tie. */
const SUBDIVISIONS = [4, 3, 6];
/** A finer grid always fits at least as well, so each step in a beat costs this mean error, in beats. */
const ERROR_PER_STEP = 0.006;
/** A hit this early, in beats, belongs to the next beat. */
const EARLY_TOLERANCE_BEATS = 0.1;
const DEFAULT_BEAT_COUNT = 4;
const PREVIOUS_BAR_ALPHA = 0.35;

/** Return the hits since `recentBeats[0]`, each with its `bar` and its `position` in beats from the bar line. */
function locateHits(recentBeats, beatMs, nowMs) {
  const drumVoices = listVoices().filter(isDrumVoice);
  const hits = [
    ...notes.filter(({ voice }) => drumVoices.includes(voice)),
    ...playerNotes.filter(({ isDrum }) => isDrum),
  ];
  return hits.flatMap((hit) => {
    const beat = recentBeats.findLast(({ timeMs }) => timeMs <= hit.timeMs + EARLY_TOLERANCE_BEATS * beatMs);
    if (!beat || hit.timeMs > nowMs) return [];
    return { ...hit, bar: beat.bar, position: beat.beatNumber - 1 + (hit.timeMs - beat.timeMs) / beatMs };
  });
}

function chooseSubdivision(hits) {
  const costs = SUBDIVISIONS.map((steps) => {
    const errors = hits.map(({ position }) => Math.abs(position - Math.round(position * steps) / steps));
    return errors.reduce((sum, error) => sum + error + ERROR_PER_STEP * steps, 0);
  });
  return SUBDIVISIONS[costs.indexOf(Math.min(...costs))];
}

/** Return the drums of the latest hits, highest number first. */
function listDrums(hits) {
  const latestFirst = new Set(hits.map(({ pitch }) => pitch).reverse());
  return [...latestFirst].slice(0, MAX_ROW_COUNT).sort((first, second) => second - first);
}

export function drawDrumGrid(nowMs) {
  const isHidden = !listVoices().some(isDrumVoice) && !playerNotes.some(({ isDrum }) => isDrum);
  getElement("drums").toggleAttribute("hidden", isHidden);
  if (isHidden) return;
  const { context, width, height } = prepareCanvas(getElement("drum-grid"));
  const beatIndex = beats.findLastIndex(({ timeMs }) => timeMs <= nowMs);
  const [previousBeat, beat] = [beats[beatIndex - 1], beats[beatIndex]];
  const beatCount = getElement("beat-indicators").children.length || DEFAULT_BEAT_COUNT;
  const beatMs = previousBeat ? beat.timeMs - previousBeat.timeMs : Infinity;
  const hits = previousBeat ? locateHits(beats.slice(-4 * beatCount), beatMs, nowMs) : [];
  const [drums, subdivision] = [listDrums(hits), chooseSubdivision(hits)];
  const [stepCount, rowCount] = [beatCount * subdivision, Math.max(3, drums.length)];
  const [stepWidth, rowHeight] = [(width - LABEL_WIDTH_PX) / stepCount, height / rowCount];
  const drawCell = (color, step, row, alpha) =>
    drawRectangle(context, color, LABEL_WIDTH_PX + step * stepWidth, row * rowHeight + 1, stepWidth - 2, rowHeight - 2, alpha);
  const elapsedBeats = beat ? Math.min(0.99, (nowMs - beat.timeMs) / beatMs) : 0;
  const currentStep = beat ? Math.floor((beat.beatNumber - 1 + elapsedBeats) * subdivision) : -1;

  for (let row = 0; row < rowCount; row++) {
    if (row < drums.length) drawText(context, formatDrum(drums[row]), 6, (row + 0.5) * rowHeight);
    for (let step = 0; step < stepCount; step++) {
      drawCell(step === currentStep ? COLORS.barLine : COLORS.gridLine, step, row, step % subdivision ? 0.5 : 1);
    }
  }
  for (const { voice, pitch, velocity, bar, position } of hits) {
    const step = Math.round(position * subdivision);
    const alpha = bar === beat.bar ? 1 : bar === beat.bar - 1 && step > currentStep ? PREVIOUS_BAR_ALPHA : 0;
    const color = voice ? getVoiceColor(voice) : COLORS.player;
    if (drums.includes(pitch)) drawCell(color, step, drums.indexOf(pitch), alpha * Math.min(1, 0.3 + velocity / 130));
  }
}
