// The oscilloscope: one lane for each oscillator waveform or circuit current, over a grid of beats.

import { drawRectangle, drawText, prepareCanvas } from "../canvas.js";
import { getElement } from "../dom.js";
import { beats, findLatestEvent, signals } from "../history.js";
import { COLORS, getVoiceColor } from "../theme.js";

const WINDOW_MS = 4000;
/** Consecutive samples that are further apart are not connected. */
const MAX_SAMPLE_GAP_MS = 3500;
const MARGIN_PX = { top: 6, right: 16, bottom: 18 };
const MIN_LABELLED_LANE_HEIGHT_PX = 14;
/** A signal's peak amplitude as a fraction of its lane's height. */
const PEAK_HEIGHT_FRACTION = 0.4;
/** A waveform is stroked twice: a wide translucent line, then a narrow opaque one. */
const WAVEFORM_STROKES = [
  { lineWidth: 7, globalAlpha: 0.14 },
  { lineWidth: 1.8, globalAlpha: 1 },
];

export function drawScope(nowMs) {
  const { context, width, height } = prepareCanvas(getElement("scope"));
  const timeToX = (timeMs) => (width - MARGIN_PX.right) * (1 - (nowMs - timeMs) / WINDOW_MS);
  for (const { beatNumber, timeMs } of beats) {
    const x = timeToX(timeMs);
    if (timeMs > nowMs || x <= 0) continue;
    drawRectangle(context, beatNumber === 1 ? COLORS.barLine : COLORS.gridLine, x, 0, 1, height);
    drawText(context, beatNumber, x + 5, height - 10);
  }
  const activeSignals = [...signals].filter(([, { samples }]) => samples.at(-1).timeMs > nowMs - WINDOW_MS);
  activeSignals.sort(
    ([, first], [, second]) => second.name.localeCompare(first.name) || first.number - second.number,
  );
  if (activeSignals.length === 0) drawRectangle(context, COLORS.text, 0, height / 2, width, 1, 0.4);
  const laneHeight = (height - MARGIN_PX.top - MARGIN_PX.bottom) / activeSignals.length;
  activeSignals.forEach(([label, signal], index) => {
    const lane = { top: MARGIN_PX.top + laneHeight * index, width, height: laneHeight, timeToX };
    drawLane(context, lane, label, signal, nowMs);
  });
}

function drawLane(context, { top, width, height, timeToX }, label, { name, number, samples }, nowMs) {
  const startMs = nowMs - WINDOW_MS - MAX_SAMPLE_GAP_MS;
  const visibleSamples = samples.filter(({ timeMs }) => timeMs <= nowMs && timeMs > startMs);
  const peak = Math.max(1e-6, ...samples.map(({ value }) => Math.abs(value)));
  const centerY = top + height / 2;
  const valueToY = (value) => centerY - (value / peak) * height * PEAK_HEIGHT_FRACTION;
  const color = name === "pulse" ? COLORS.success : getVoiceColor(number);
  drawRectangle(context, COLORS.gridLine, 0, centerY, width, 1);
  drawWaveform(context, color, visibleSamples, timeToX, valueToY);
  const latestSample = findLatestEvent(visibleSamples, nowMs);
  if (latestSample) drawMarker(context, color, timeToX(latestSample.timeMs), valueToY(latestSample.value));
  if (height < MIN_LABELLED_LANE_HEIGHT_PX) return;
  drawRectangle(context, COLORS.background, 0, top, 14 + 7 * label.length, 15, 0.85);
  drawText(context, label, 8, top + 8, { color });
}

const areConnected = (sample, nextSample) => nextSample?.timeMs - sample?.timeMs < MAX_SAMPLE_GAP_MS;

/** An oscillator node is sampled only at its possible onsets, so quadratic curves smooth the line. */
function drawWaveform(context, color, samples, timeToX, valueToY) {
  context.beginPath();
  samples.forEach((sample, index) => {
    const nextSample = areConnected(sample, samples[index + 1]) ? samples[index + 1] : sample;
    const [x, y] = [timeToX(sample.timeMs), valueToY(sample.value)];
    if (!areConnected(samples[index - 1], sample)) context.moveTo(x, y);
    context.quadraticCurveTo(
      x,
      y,
      (x + timeToX(nextSample.timeMs)) / 2,
      (y + valueToY(nextSample.value)) / 2,
    );
  });
  for (const stroke of WAVEFORM_STROKES) {
    Object.assign(context, { strokeStyle: color, lineJoin: "round" }, stroke).stroke();
  }
}

function drawMarker(context, color, x, y) {
  context.beginPath();
  context.arc(x, y, 4, 0, 2 * Math.PI);
  context.fillStyle = color;
  context.fill();
}
