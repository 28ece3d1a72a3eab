// Sends junction edits, and keeps this tab's undo stack of them.

import { addListener, sendCommand } from "../connection.js";
import { getElement } from "../dom.js";

/** Commands that replace the networks, after which the stack describes junctions that no longer exist. */
const REPLACING_COMMAND_PATTERN = /^(seed(?!\/add)|preset|recall|random_seed)/;
const undoButton = getElement("undo");
const undoStack = [];
/** The names of the preset and the styles, which show that another client has replaced the networks. */
let loadedNames = "";

/** A `level` of null restores the junction. */
function sendLevel({ voice, network, from, to }, level) {
  const path = `voice/${voice}/junction`;
  if (level === null) return sendCommand(`${path}/restore`, network, from, to);
  return sendCommand(path, network, from, to, level);
}

/** Set `junctions`, each `{ voice, network, from, to, previousLevel }`, as one step. Returns whether it was sent. */
export function editJunctions(junctions, level) {
  if (!junctions.every((junction) => sendLevel(junction, level))) return false;
  undoStack.push(junctions);
  undoButton.disabled = false;
  return true;
}

function clearUndoStack() {
  undoStack.length = 0;
  undoButton.disabled = true;
}

undoButton.onclick = () => {
  if (undoStack.at(-1).every((junction) => sendLevel(junction, junction.previousLevel))) undoStack.pop();
  undoButton.disabled = undoStack.length === 0;
};
document.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "z" && (ctrlKey || metaKey) && !target.matches("input")) undoButton.click();
});
addListener("done", (command) => {
  if (REPLACING_COMMAND_PATTERN.test(command)) clearUndoStack();
});
addListener("status", (status) => {
  const names = [status.preset, status.style, status.morph_style].join();
  if (names !== loadedNames) clearUndoStack();
  loadedNames = names;
});
