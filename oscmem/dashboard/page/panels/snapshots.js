// Saving and recalling the whole state. Saving over a name needs confirmation.

import { addListener, sendCommand } from "../connection.js";
import { createElement, createOptions, getElement, setText } from "../dom.js";

const AUTOMATIC_NAME_PATTERN = /^(autosave|crashed)-\d|\.previous(-2)?$/;
const [nameField, menu, dialog] = ["snapshot-name", "snapshots", "replace-dialog"].map(getElement);
let savedNames = [];
/** The name of this tab's latest save, which may not be listed yet. */
let sentName = null;
let suggestedName = "";

/** Names are compared as a case-insensitive file system does. */
const normaliseName = (name) => name.trim().normalize("NFC").toLowerCase();
const isNameUsed = (name) =>
  [...savedNames, sentName].some((usedName) => usedName && normaliseName(usedName) === normaliseName(name));

function saveSnapshot() {
  if (sendCommand("save", nameField.value)) sentName = nameField.value;
}

function requestSave() {
  if (!isNameUsed(nameField.value)) return saveSnapshot();
  const name = nameField.value.trim();
  setText(dialog.querySelector("p"), `Replace “${name}”? It will be kept as “${name}.previous”.`);
  dialog.showModal();
}

/** Fill the field with an unused name, unless the user has typed one. */
function suggestName() {
  if (nameField.value !== suggestedName) return;
  let number = 1;
  while (isNameUsed(`take-${number}`)) number++;
  nameField.value = suggestedName = `take-${number}`;
}

/** List the user's saves before the automatic ones. A new save is selected; otherwise the selection stays. */
function showNames(names) {
  const groups = Map.groupBy(names, (name) => (AUTOMATIC_NAME_PATTERN.test(name) ? "Automatic" : "Saved"));
  const selectedName = groups.get("Saved")?.find((name) => !savedNames.includes(name)) ?? menu.value;
  const labels = ["Saved", "Automatic"].filter((label) => groups.has(label));
  menu.replaceChildren(
    ...labels.map((label) => createElement("optgroup", { label }, ...createOptions(groups.get(label)))),
  );
  if (names.includes(selectedName)) menu.value = selectedName;
  menu.disabled = getElement("recall").disabled = names.length === 0;
  savedNames = names;
  if (!dialog.open) suggestName();
}

addListener("snapshots", showNames);
addListener("error", (command) => {
  if (command === "save") sentName = null;
});

getElement("save").onclick = ({ detail: clickCount }) => {
  if (clickCount <= 1) requestSave();
};
nameField.onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault(); // The key would also press the dialog's Cancel button.
  requestSave();
};
// The second click of a double-click on Save can land on this button.
getElement("replace").onclick = (event) => (event.detail > 1 ? event.preventDefault() : saveSnapshot());
getElement("recall").onclick = () => sendCommand("recall", menu.value);
