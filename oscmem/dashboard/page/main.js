// Entry point: loads the panels, opens the connection and runs the animation loop.

import { openConnection } from "./connection.js";
import "./panels/commands.js";
import "./panels/controls.js";
import { drawDrumGrid } from "./panels/drum-grid.js";
import { drawHeader, isRunning } from "./panels/header.js";
import "./panels/library.js";
import { drawMatrix } from "./panels/matrix.js";
import "./panels/mixer.js";
import "./panels/notifications.js";
import { drawPianoRoll } from "./panels/piano-roll.js";
import { drawScope } from "./panels/scope.js";
import "./panels/snapshots.js";

/** While playback is stopped, frames are this far apart, to save power. */
const STOPPED_FRAME_DELAY_MS = 50;

function drawFrame() {
  if (isRunning()) requestAnimationFrame(drawFrame);
  else setTimeout(() => requestAnimationFrame(drawFrame), STOPPED_FRAME_DELAY_MS);
  const nowMs = performance.now();
  for (const drawPanel of [drawHeader, drawMatrix, drawScope, drawPianoRoll, drawDrumGrid]) drawPanel(nowMs);
}

openConnection();
drawFrame();
