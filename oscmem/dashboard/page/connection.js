// WebSocket and HTTP client of the dashboard process, and the page's event bus.
// A message's name is its OSC address without ADDRESS_PREFIX. hub.py documents the messages.

export const ADDRESS_PREFIX = "/oscmem/";
const RECONNECT_DELAY_MS = 500;
/** The clock offset is the minimum over one to two windows of this length, so that it tracks drift. */
const OFFSET_WINDOW_MS = 15_000;
const FILE_NAME_HEADER = "X-File-Name";
const listenersByName = new Map();
let socket;
let isOnline = false;

/**
 * Call `listener(...args)` for each event called `name`. Messages from the dashboard process have one
 * more argument: their time in ms on the `performance.now()` clock.
 */
export function addListener(name, listener) {
  listenersByName.set(name, [...(listenersByName.get(name) ?? []), listener]);
}

export function emitEvent(name, ...args) {
  for (const listener of listenersByName.get(name) ?? []) listener(...args);
}

addListener("online", (value) => (isOnline = value));

/** Send a message to the dashboard process. It is discarded while the socket is not open. */
export function sendMessage(path, ...args) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify([path, ...args]));
}

/** Send a user's command and return true, or emit an `error` and return false if the server is offline. */
export function sendCommand(path, ...args) {
  if (isOnline) sendMessage(path, ...args);
  else emitEvent("error", path, "not sent, because the server is offline; restart oscmem");
  return isOnline;
}

/**
 * Return a function that estimates the offset from the dashboard's clock to `performance.now()`. The delivery
 * with the lowest latency is the best estimate, and an average would distort time while the tab is busy.
 */
function createOffsetEstimator() {
  let [previousMinimumMs, minimumMs, windowEndMs] = [Infinity, Infinity, 0];
  return (sentMs, receivedMs) => {
    if (receivedMs > windowEndMs) {
      [previousMinimumMs, minimumMs, windowEndMs] = [minimumMs, Infinity, receivedMs + OFFSET_WINDOW_MS];
    }
    minimumMs = Math.min(minimumMs, receivedMs - sentMs);
    return Math.min(previousMinimumMs, minimumMs);
  };
}

/** Open the WebSocket, and reopen it whenever it closes. */
export function openConnection() {
  socket = new WebSocket(`ws://${location.host}/socket`);
  const estimateOffsetMs = createOffsetEstimator();
  socket.onmessage = ({ data }) => {
    const receivedMs = performance.now();
    const [sentSeconds, batch] = JSON.parse(data);
    const clockOffsetMs = estimateOffsetMs(1000 * sentSeconds, receivedMs);
    for (const [name, args, dueSeconds] of batch) {
      emitEvent(name, ...args, dueSeconds === null ? receivedMs : 1000 * dueSeconds + clockOffsetMs);
    }
  };
  socket.onclose = () => {
    emitEvent("online", false);
    setTimeout(openConnection, RECONNECT_DELAY_MS);
  };
}

/**
 * POST `body` to the endpoint `command`. Returns the File if the response is a download. Otherwise emits
 * each field of the result (`files`, `done` or `error`) as an event, and returns null.
 */
export async function postRequest(command, body) {
  try {
    const response = await fetch(command, { method: "POST", body });
    if (!response.ok) {
      emitEvent("error", command, await response.text());
    } else if (response.headers.has(FILE_NAME_HEADER)) {
      return new File([await response.blob()], response.headers.get(FILE_NAME_HEADER));
    } else {
      for (const [name, value] of Object.entries(await response.json())) emitEvent(name, command, value);
    }
  } catch {
    emitEvent(
      "error",
      command,
      "request failed; check that oscmem is running, and drop files, not a directory",
    );
  }
  return null;
}
