// The menus of presets and styles, typed and uploaded seeds, and capture downloads.

import { addListener, emitEvent, postRequest, sendCommand } from "../connection.js";
import { getControlValue, listVoices, setControl } from "../control-values.js";
import { createElement, getElement } from "../dom.js";
import { bindMenu } from "../widgets/menu.js";

const DOWNLOAD_URL_LIFETIME_MS = 60_000;
/** For each menu: the command that it sends, its key in the status, and its list in the setup. */
const MENUS = [
  { id: "preset", command: "preset", statusKey: "preset", setupKey: "presets" },
  { id: "seed", command: "seed", statusKey: "style", setupKey: "styles" },
  { id: "morph-target", command: "seed/morph", statusKey: "morph_style", setupKey: "styles" },
];
const [fileInput, seedField] = ["seed-files", "typed-seed"].map(getElement);
let maxUploadBytes = Infinity;

/** The menu shows the server's value, or the chosen one while that loads. */
function bindLibraryMenu({ id, command, statusKey, setupKey }) {
  let chosenName = null;
  const menu = bindMenu(getElement(id), (name) => {
    if (sendCommand(command, name)) chosenName = name;
  });
  addListener("setup", (setup) => menu.setChoices(setup[setupKey]));
  addListener("status", (status) => {
    menu.setValue(chosenName ?? status[statusKey]);
    getElement(id).classList.toggle("pending", chosenName !== null || status.loading.split(" ").includes(command));
  });
  for (const outcome of ["done", "error"]) {
    addListener(outcome, (path) => {
      if (path === command) chosenName = null;
    });
  }
  addListener("online", () => (chosenName = null));
}

function showFileReport(files) {
  const items = files.map(({ name, is_read: isRead, text }) =>
    createElement("li", { class: isRead ? "read" : "skipped" }, `${name}: ${isRead ? "read" : "skipped"}, ${text}`),
  );
  getElement("file-report").replaceChildren(...items);
}

/** `text` is that of the `done` reply, which begins with the seeds' names. */
function warnIfSeedIsUnused(command, text) {
  const ignoresSeed = (model) => model === "oscillator" || (model === "lstm" && !text.includes("lstm"));
  const melodyVoices = listVoices().filter((voice) => getControlValue("role", voice) === "melody");
  const models = melodyVoices.map((voice) => getControlValue("model", voice));
  if (command.startsWith("seed") && models.length > 0 && models.every(ignoresSeed)) {
    emitEvent("notice", command, `${models[0]} voices do not learn tunes; choose another model or preset`);
  }
}

function uploadSeeds(files) {
  if (files.length === 0) return;
  if (files.reduce((byteCount, file) => byteCount + file.size, 0) > maxUploadBytes) {
    emitEvent("error", "seed", `upload exceeds ${maxUploadBytes / 2 ** 20} MB; drop fewer or smaller files`);
    return;
  }
  const form = new FormData();
  for (const file of files) form.append("file", file);
  getElement("file-report").replaceChildren(createElement("li", { class: "pending" }, "reading…"));
  postRequest("seed", form).then(() => getElement("file-report").querySelector(".pending")?.remove());
}

async function downloadCapture() {
  const file = await postRequest("capture");
  if (!file) return;
  const href = URL.createObjectURL(file);
  createElement("a", { href, download: `oscmem-${file.name}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_LIFETIME_MS);
}

MENUS.forEach(bindLibraryMenu);
addListener("setup", (setup) => {
  fileInput.accept = setup.extensions.join();
  maxUploadBytes = setup.max_upload_bytes;
});
addListener("files", (_command, files) => showFileReport(files));
// The notice must replace the server's message, which the notifications panel shows in the same event.
addListener("done", (command, text) => queueMicrotask(() => warnIfSeedIsUnused(command, text)));

getElement("seed-notes").onclick = () => sendCommand("seed/notes", seedField.value);
getElement("seed-chords").onclick = () => sendCommand("seed/chords", seedField.value);
getElement("loop-chords").onclick = () => setControl("chords", seedField.value || "auto");
seedField.onkeydown = ({ key }) => {
  if (key === "Enter") getElement("seed-notes").click();
};
getElement("capture").onclick = downloadCapture;
getElement("choose-files").onclick = () => fileInput.click();
fileInput.onchange = () => {
  uploadSeeds([...fileInput.files]);
  fileInput.value = "";
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.toggle("drag-over", event.dataTransfer.types.includes("Files"));
};
document.ondragleave = ({ relatedTarget }) => {
  if (!relatedTarget) document.body.classList.remove("drag-over");
};
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("drag-over");
  uploadSeeds([...event.dataTransfer.files]);
};
