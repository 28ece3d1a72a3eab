// Canvas drawing primitives. Coordinates are in CSS pixels.

import { COLORS, MONOSPACE_FONT } from "./theme.js";

export const toDevicePixels = (cssPixels) => Math.round(cssPixels * devicePixelRatio);

/** Resize `canvas` to the display's resolution and clear it. Returns its context, width and height. */
export function prepareCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [deviceWidth, deviceHeight] = [width, height].map(toDevicePixels);
  if (canvas.width !== deviceWidth || canvas.height !== deviceHeight) {
    Object.assign(canvas, { width: deviceWidth, height: deviceHeight });
  }
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return { context, width, height };
}

export function drawRectangle(context, fillStyle, x, y, width, height, alpha = 1) {
  context.globalAlpha = alpha;
  context.fillStyle = fillStyle;
  context.fillRect(x, y, width, height);
  context.globalAlpha = 1;
}

/** Draw `text` centered vertically on `y`. */
export function drawText(
  context,
  text,
  x,
  y,
  { color = COLORS.mutedText, fontSize = 11, align = "left" } = {},
) {
  Object.assign(context, {
    fillStyle: color,
    font: `${fontSize}px ${MONOSPACE_FONT}`,
    textAlign: align,
    textBaseline: "middle",
  });
  context.fillText(text, x, y);
}
