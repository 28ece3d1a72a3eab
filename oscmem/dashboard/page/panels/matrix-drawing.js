// Geometry and drawing of the junction matrix. matrix.js documents the fields of `matrix`.

import { drawRectangle, drawText, toDevicePixels } from "../canvas.js";
import { clampValue } from "../math.js";
import { formatDrum, formatDuration, formatPitch, isBlackKey } from "../notation.js";
import { COLORS } from "../theme.js";

const MARGIN_PX = { left: 42, right: 10, bottom: 22, minTop: 56, maxTop: 90 };
const TOP_MARGIN_FRACTION = 0.16;
const LABEL_PX = { width: 34, height: 13, gap: 7 };
/** RGB stops from the weakest to the strongest junction. */
const COLOR_STOPS = [
  [21, 26, 35],
  [92, 48, 22],
  [160, 84, 26],
  [222, 132, 40],
  [255, 190, 90],
];
const EMPTY_BLACK_KEY_COLOR = "#0d1117";
const SPIKE_COLOR = "#eafaff";
/** Lower bounds of the values drawn at full scale, so that a weak or flat network looks weak or flat. */
const MIN_FULL_SCALE_LEVEL = 48;
const MIN_FULL_SCALE_PROBABILITY = 0.4;
const SPIKE_DECAY_MS = 1200;
const MIN_SPIKE_INTENSITY = 0.02;

/** Off-screen image of the junctions, and the inputs from which it was last rendered. */
const junctionCache = { canvas: document.createElement("canvas"), geometryKey: "", levelsKey: "" };

const FORMATTERS = { pitch: formatPitch, rhythm: formatDuration, drums: formatDrum };

export const formatLabel = (network, label) => FORMATTERS[network](label);

/** Maps cells to CSS pixels, for `size` rows and columns on a canvas of `width` by `height`. */
export class MatrixLayout {
  constructor(width, height, size) {
    this.width = width;
    this.height = height;
    this.left = MARGIN_PX.left;
    this.top = Math.round(clampValue(height * TOP_MARGIN_FRACTION, MARGIN_PX.minTop, MARGIN_PX.maxTop));
    this.bottom = height - MARGIN_PX.bottom;
    this.cellWidth = (width - this.left - MARGIN_PX.right) / size;
    this.cellHeight = (this.bottom - this.top) / size;
  }

  getColumnLeft(column) {
    return this.left + column * this.cellWidth;
  }

  getRowTop(row) {
    return this.bottom - (row + 1) * this.cellHeight;
  }

  /** The indices are out of range if the point is in a margin. */
  getCellAt(x, y) {
    return {
      row: Math.floor((this.bottom - y) / this.cellHeight),
      column: Math.floor((x - this.left) / this.cellWidth),
    };
  }
}

/** Interpolate COLOR_STOPS. A small linear term keeps weak junctions distinct from empty ones. */
function getJunctionColor(level, fullScaleLevel) {
  const brightness = Math.min(0.1, level / 200) + 0.9 * (level / fullScaleLevel) ** 1.4;
  const position = Math.min(0.999, brightness) * (COLOR_STOPS.length - 1);
  const [lower, upper] = COLOR_STOPS.slice(Math.floor(position));
  return `rgb(${lower.map((value, channel) => Math.round(value + (upper[channel] - value) * (position % 1)))})`;
}

/** Draw each junction in device pixels, with its brightness relative to the strongest. */
function renderJunctions(context, layout, { network, labels, levels }) {
  const fullScaleLevel = Math.max(MIN_FULL_SCALE_LEVEL, ...levels.map((rowLevels) => Math.max(...rowLevels)));
  const gap = layout.cellHeight > 5 ? toDevicePixels(1) : 0;
  levels.forEach((rowLevels, row) => {
    const [top, bottom] = [layout.getRowTop(row), layout.getRowTop(row - 1)].map(toDevicePixels);
    rowLevels.forEach((level, column) => {
      const [left, right] = [layout.getColumnLeft(column), layout.getColumnLeft(column + 1)].map(
        toDevicePixels,
      );
      const hasBlackKey = network === "pitch" && (isBlackKey(labels[row]) || isBlackKey(labels[column]));
      const color =
        level === 0 && hasBlackKey ? EMPTY_BLACK_KEY_COLOR : getJunctionColor(level, fullScaleLevel);
      drawRectangle(context, color, left, top, right - left - gap, bottom - top - gap);
    });
  });
}

/** Copy the cached image of the junctions, after rendering it again if its inputs have changed. */
export function drawJunctions(context, layout, matrix) {
  const { width, height } = context.canvas;
  if (width === 0 || height === 0) return;
  const geometryKey = [
    width,
    height,
    layout.cellWidth,
    layout.cellHeight,
    matrix.network,
    matrix.labels,
  ].join();
  if (geometryKey !== junctionCache.geometryKey || matrix.levelsKey !== junctionCache.levelsKey) {
    Object.assign(junctionCache, { geometryKey, levelsKey: matrix.levelsKey });
    Object.assign(junctionCache.canvas, { width, height });
    renderJunctions(junctionCache.canvas.getContext("2d"), layout, matrix);
  }
  context.drawImage(junctionCache.canvas, 0, 0, layout.width, layout.height);
}

/** Label every row and column if the labels fit. Otherwise label C, E and G, only C, or every nth duration. */
export function drawAxisLabels(context, layout, { network, labels }) {
  const allLabelsFit = layout.cellWidth > LABEL_PX.width && layout.cellHeight > LABEL_PX.height;
  const labelledPitchClasses = layout.cellWidth > 7 ? [0, 4, 7] : [0];
  const stride = Math.ceil(LABEL_PX.width / layout.cellWidth);
  labels.forEach((label, index) => {
    const isMajorTick =
      network === "pitch" ? labelledPitchClasses.includes(label % 12) : index % stride === 0;
    if (!allLabelsFit && !isMajorTick) return;
    const text = formatLabel(network, label);
    drawText(context, text, layout.left - LABEL_PX.gap, layout.getRowTop(index - 0.5), { align: "right" });
    const y = layout.bottom + MARGIN_PX.bottom / 2;
    drawText(context, text, layout.getColumnLeft(index + 0.5), y, { align: "center" });
  });
}

/** Draw a bar above each column for the probability that it is next, and label the highest. */
export function drawProbabilities(context, layout, { network, labels, probabilities }) {
  const maximum = Math.max(...probabilities);
  const pixelsPerUnit = (layout.top - 26) / Math.max(MIN_FULL_SCALE_PROBABILITY, maximum);
  const baseline = layout.top - 6;
  drawText(context, "next", layout.left - LABEL_PX.gap, baseline - 6, {
    align: "right",
    color: COLORS.secondary,
  });
  probabilities.forEach((probability, column) => {
    const [color, alpha] = probability > 0 ? [COLORS.secondary, 0.9] : [COLORS.mutedText, 0.3];
    const barHeight = Math.max(1, probability * pixelsPerUnit);
    drawRectangle(
      context,
      color,
      layout.getColumnLeft(column),
      baseline,
      layout.cellWidth - 1,
      -barHeight,
      alpha,
    );
  });
  if (maximum === 0) return;
  const column = probabilities.indexOf(maximum);
  const x = clampValue(
    layout.getColumnLeft(column + 0.5),
    layout.left + 26,
    layout.getColumnLeft(labels.length) - 26,
  );
  const text = `${formatLabel(network, labels[column])} ${Math.round(maximum * 100)}%`;
  const y = baseline - 9 - maximum * pixelsPerUnit;
  drawText(context, text, x, y, { align: "center", color: COLORS.text, fontSize: 12 });
}

/** Highlight the junction of each spike with exponential decay. The newest also gets row and column lines. */
export function drawSpikes(context, layout, labels, spikes, nowMs) {
  const { left, top, cellWidth, cellHeight } = layout;
  for (const spike of spikes) {
    const [row, column] = [labels.indexOf(spike.from), labels.indexOf(spike.to)];
    const intensity = Math.exp((spike.timeMs - nowMs) / SPIKE_DECAY_MS);
    if (row < 0 || column < 0 || intensity < MIN_SPIKE_INTENSITY) continue;
    const [x, y] = [layout.getColumnLeft(column + 0.5) - 0.5, layout.getRowTop(row - 0.5) - 0.5];
    if (spike === spikes.at(-1)) {
      drawRectangle(context, COLORS.secondary, left, y - 1, x - left, 2, 0.8 * intensity);
      drawRectangle(context, COLORS.secondary, x - 1, top, 2, y - top, 0.8 * intensity);
    }
    const radius = Math.max(cellWidth, 14) * (1.2 + 1.3 * spike.strength) * (0.5 + intensity / 2);
    const gradient = context.createRadialGradient(x, y, 0, x, y, radius);
    gradient.addColorStop(0, `${COLORS.secondary}e6`);
    gradient.addColorStop(1, `${COLORS.secondary}00`);
    drawRectangle(context, gradient, x - radius, y - radius, 2 * radius, 2 * radius, intensity);
    const [cellLeft, cellTop] = [layout.getColumnLeft(column), layout.getRowTop(row)];
    drawRectangle(context, SPIKE_COLOR, cellLeft, cellTop, cellWidth - 1, cellHeight - 1, intensity);
  }
}

/** Mark each cut with a cross, and each boost with a frame. */
export function drawEdits(context, layout, { labels, edits }) {
  const { cellWidth, cellHeight } = layout;
  for (const [from, to, level] of edits) {
    if (!labels.includes(from) || !labels.includes(to)) continue;
    const [x, y] = [layout.getColumnLeft(labels.indexOf(to)), layout.getRowTop(labels.indexOf(from))];
    context.beginPath();
    context.rect(x - 0.5, y - 0.5, cellWidth, cellHeight);
    if (level === 0) {
      context.lineTo(x + cellWidth, y + cellHeight);
      context.moveTo(x + cellWidth, y);
      context.lineTo(x, y + cellHeight);
    }
    Object.assign(context, { strokeStyle: level === 0 ? COLORS.error : COLORS.success, lineWidth: 2 }).stroke();
  }
}

export function drawCursor(context, layout, { row, column }) {
  const { cellWidth, cellHeight } = layout;
  Object.assign(context, { strokeStyle: COLORS.text, lineWidth: 2 });
  context.strokeRect(
    layout.getColumnLeft(column) - 2,
    layout.getRowTop(row) - 2,
    cellWidth + 3,
    cellHeight + 3,
  );
}
