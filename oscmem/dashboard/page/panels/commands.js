// Buttons that send the command in their `data-command` attribute, and the keyboard shortcuts.

import { ADDRESS_PREFIX, emitEvent, sendCommand } from "../connection.js";
import { getElement } from "../dom.js";
import { isRunning } from "./header.js";

for (const button of document.querySelectorAll("[data-command]")) {
  const { command } = button.dataset;
  button.title = ADDRESS_PREFIX + command;
  button.onclick = () => {
    if (sendCommand(command) && button.closest(".cues") && !isRunning()) {
      emitEvent("notice", command, "has no effect while stopped; press Start first");
    }
  };
}

// `pointerdown` times a tap more accurately than `click`. A click with `detail` 0 came from the keyboard.
getElement("tap").onpointerdown = () => sendCommand("tap");
getElement("tap").onclick = ({ detail }) => {
  if (detail === 0) sendCommand("tap");
};

// A button that kept the focus after a pointer click would intercept the space bar.
document.onclick = ({ detail, target }) => {
  if (detail > 0) target.closest("button")?.blur();
};

document.onkeydown = (event) => {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (event.repeat || hasModifier || event.target.matches("input, select, dialog *")) return;
  if (event.key.toLowerCase() === "t") sendCommand("tap");
  if (event.key === " " && !event.target.matches("button, summary")) {
    event.preventDefault();
    sendCommand(isRunning() ? "stop" : "start");
  }
};
