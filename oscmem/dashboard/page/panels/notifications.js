// Shows the latest `done` or `error` reply, or `notice` of the page's own, at the bottom of the page.

import { addListener } from "../connection.js";
import { getElement, setText } from "../dom.js";

const DISPLAY_MS_BY_OUTCOME = { done: 4000, notice: 9000, error: 12_000 };
const notification = getElement("notification");
const [textLabel, dismissButton] = notification.children;
let hideTimer;

function hideNotification() {
  notification.hidden = true;
}

function showNotification(outcome, text) {
  setText(textLabel, text);
  Object.assign(notification, { className: outcome, hidden: false });
  clearTimeout(hideTimer);
  hideTimer = setTimeout(hideNotification, DISPLAY_MS_BY_OUTCOME[outcome]);
}

for (const outcome of Object.keys(DISPLAY_MS_BY_OUTCOME)) {
  addListener(outcome, (command, text) => showNotification(outcome, `${command}: ${text}`));
}
dismissButton.onclick = hideNotification;
