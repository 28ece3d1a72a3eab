// State and input handling of the junction matrix. A row is the previous pitch or duration; a column is the next.

import { prepareCanvas } from "../canvas.js";
import { ADDRESS_PREFIX, addListener, emitEvent, sendMessage } from "../connection.js";
import { getControlValue, getSelectedVoice, getVoiceName, isDrumVoice } from "../control-values.js";
import { getElement, setText } from "../dom.js";
import { spikes } from "../history.js";
import { clampValue } from "../math.js";
import { bindButtonGroup } from "../widgets/button-group.js";
import { editJunctions } from "./junction-undo.js";
import {
  MatrixLayout,
  drawAxisLabels,
  drawCursor,
  drawEdits,
  drawJunctions,
  drawProbabilities,
  drawSpikes,
  formatLabel,
} from "./matrix-drawing.js";
import { countPlayedTransitions } from "./played-transitions.js";

const CONDUCTANCE_BY_TOOL = { boost: 0.9, cut: 0, restore: null };
const CUT_KEYS = ["Delete", "Backspace"];
/** Cursor movement as [rows, columns]. Row 0 is at the bottom. */
const OFFSET_BY_KEY = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
/**
 * `labels`: the MIDI pitch, or the duration in ticks, of each row and column. `probabilities`: of each label
 * being next. `levels`: conductances from 0 to 255, by row and column. `levelsKey`: a string that changes when
 * `levels` does. `sounding`: each label after key, scale and transposition. `edits`: [from, to, level] of
 * each cut or boost. `error`: why the server has no matrix for this voice.
 */
const EMPTY_MATRIX = {
  labels: [],
  sounding: [],
  edits: [],
  probabilities: [],
  levels: [],
  levelsKey: "",
  error: "",
};
const canvas = getElement("matrix");
const matrix = { voice: 1, network: "pitch", ...EMPTY_MATRIX };
let selectedTool = "boost";
/** `{ row, column }` under the pointer or keyboard cursor, or null. */
let cursor = null;
let layout = null;

const isDisplayed = (voice, network) => voice === matrix.voice && network === matrix.network;
const getLabelKind = () => (matrix.network === "pitch" && isDrumVoice(matrix.voice) ? "drums" : matrix.network);
/** Return the labels that sound as the one at `index`. A scale can merge several into one pitch. */
const listUnisonLabels = (index) =>
  matrix.labels.filter((_, other) => matrix.sounding[other] === matrix.sounding[index]);
const parseHexRow = (hexRow) => hexRow.match(/../g).map((digits) => parseInt(digits, 16));

/** Clear the matrix, and ask the dashboard process to poll `network` of the selected voice. */
function watchNetwork(network) {
  Object.assign(matrix, EMPTY_MATRIX, { voice: getSelectedVoice() || 1, network });
  setText(getElement("junction-address"), `${ADDRESS_PREFIX}voice/${matrix.voice}/junction`);
  setCursor(null);
  sendMessage("watch_matrix", matrix.voice, network);
}

function setCursor(cell) {
  cursor = cell;
  const errorHint = matrix.network === "pitch" ? "No network: showing the moves just played." : matrix.error;
  const hint = matrix.error ? errorHint : `Row to column. Click a junction to ${selectedTool} it.`;
  const indices = cursor && [cursor.row, cursor.column];
  const names = indices?.map((index) => formatLabel(getLabelKind(), matrix.sounding[index]));
  setText(getElement("junction"), names?.join(" → ") ?? hint);
}

/** Move the cursor by a cell, or put it at the center if there is none. */
function moveCursor([rowOffset, columnOffset]) {
  const lastIndex = matrix.labels.length - 1;
  const centerIndex = Math.floor(lastIndex / 2);
  setCursor({
    row: cursor ? clampValue(cursor.row + rowOffset, 0, lastIndex) : centerIndex,
    column: cursor ? clampValue(cursor.column + columnOffset, 0, lastIndex) : centerIndex,
  });
}

function findCellAtPointer({ offsetX, offsetY }) {
  if (!layout || matrix.error) return null;
  const cell = layout.getCellAt(offsetX, offsetY);
  return Object.values(cell).every((index) => index >= 0 && index < matrix.labels.length) ? cell : null;
}

function applyTool(tool) {
  if (!cursor) return;
  const { voice, network, edits } = matrix;
  const junctions = listUnisonLabels(cursor.row).flatMap((from) =>
    listUnisonLabels(cursor.column).map((to) => {
      const previousLevel = edits.find((edit) => edit[0] === from && edit[1] === to)?.[2] ?? null;
      return { voice, network, from, to, previousLevel };
    }),
  );
  if (editJunctions(junctions, CONDUCTANCE_BY_TOOL[tool]) && getControlValue(`lock_${network}`, voice) === 1) {
    emitEvent("notice", tool, `${getVoiceName(voice)} repeats a locked loop; lower its Lock to hear the edit`);
  }
}

export function drawMatrix(nowMs) {
  const { context, width, height } = prepareCanvas(canvas);
  // For a voice without a network, the matrix shows the pitch transitions that it has played.
  const played =
    matrix.error && matrix.network === "pitch" ? countPlayedTransitions(matrix.voice, nowMs) : null;
  if (played) {
    const { labels, levels } = played;
    Object.assign(matrix, { labels, sounding: labels, levels, levelsKey: `${levels}` });
  }
  setText(getElement("matrix-voice"), getVoiceName(matrix.voice));
  if (matrix.labels.length === 0) return;
  layout = new MatrixLayout(width, height, matrix.labels.length);
  const soundingMatrix = { ...matrix, network: getLabelKind(), labels: matrix.sounding };
  drawJunctions(context, layout, soundingMatrix);
  drawAxisLabels(context, layout, soundingMatrix);
  if (!played) drawProbabilities(context, layout, soundingMatrix);
  const dueSpikes =
    played?.transitions ??
    spikes.filter((spike) => isDisplayed(spike.voice, spike.network) && spike.timeMs <= nowMs);
  drawSpikes(context, layout, matrix.labels, dueSpikes, nowMs);
  if (cursor) drawCursor(context, layout, cursor);
  drawEdits(context, layout, matrix);
}

addListener("online", (isOnline) => {
  if (isOnline) watchNetwork(matrix.network);
});
addListener("voice_selected", () => watchNetwork(matrix.network));
addListener("matrix", ({ voice, network, labels, sounding, edits, probabilities, rows }) => {
  if (!isDisplayed(voice, network)) return;
  const isResized = labels.length !== matrix.labels.length;
  Object.assign(matrix, {
    labels,
    sounding,
    edits,
    probabilities,
    levels: rows.map(parseHexRow),
    levelsKey: rows.join(),
    error: "",
  });
  setCursor(isResized ? null : cursor);
});
addListener("matrix_error", ({ voice, network, error }) => {
  if (!isDisplayed(voice, network)) return;
  Object.assign(matrix, EMPTY_MATRIX, { error });
  setCursor(null);
});

bindButtonGroup(getElement("networks"), watchNetwork);
bindButtonGroup(getElement("tools"), (tool) => {
  selectedTool = tool;
  setCursor(cursor);
});

canvas.onpointermove = (event) => setCursor(findCellAtPointer(event));
canvas.onpointerleave = () => setCursor(null);
canvas.onclick = (event) => {
  setCursor(findCellAtPointer(event));
  applyTool(event.shiftKey ? "cut" : selectedTool);
};
canvas.onkeydown = (event) => {
  const offset = OFFSET_BY_KEY[event.key];
  const tool = CUT_KEYS.includes(event.key) ? "cut" : event.key === "Enter" && selectedTool;
  if (matrix.labels.length === 0 || matrix.error || !(offset || tool)) return;
  event.preventDefault();
  if (tool) applyTool(tool);
  else moveCursor(offset);
};
