// A rotary slider for a numeric control, operated by pointer or keyboard, above a field for typing its value.

import { createElement } from "../dom.js";
import { clampValue } from "../math.js";
import { MIXED_TEXT, createNumberField } from "./fields.js";

const FULL_RANGE_DRAG_PX = 240;
const FINE_DRAG_FACTOR = 0.2;
/** A touch turns the knob only after this much horizontal movement. A vertical swipe scrolls the page. */
const TOUCH_THRESHOLD_PX = 10;
const MIN_STEP_COUNT = 50;
const MAX_DECIMALS = 6;
const STEPS_BY_KEY = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1, PageUp: 10, PageDown: -10 };

/** inputs.js documents the interface of a widget. */
export function createKnob(control, label, onChange) {
  const { low, high } = control;
  const step = control.type === "int" ? 1 : 10 ** Math.floor(Math.log10((high - low) / MIN_STEP_COUNT));
  const decimals = clampValue(-Math.round(Math.log10(step)), 0, MAX_DECIMALS);
  const knob = createKnobElement(control, label);
  const field = createNumberField(control, `${label} value`, onChange);
  let state = { value: control.default, isMixed: false };

  function setState(newState) {
    const { value, isMixed } = (state = newState);
    const text = value.toFixed(decimals);
    field.setState(state);
    knob.style.setProperty("--position", (value - low) / (high - low));
    knob.setAttribute("aria-valuenow", text);
    knob.setAttribute("aria-valuetext", isMixed ? MIXED_TEXT : `${text} ${control.unit}`.trim());
  }

  function handleInput(rawValue) {
    const value = clampValue(Number(rawValue.toFixed(decimals)), low, high);
    if (value !== state.value || state.isMixed) onChange(value);
  }

  bindPointerDrag(knob, control, () => state.value, handleInput);
  bindKeyboard(knob, control, step, () => state.value, handleInput);
  knob.ondblclick = () => handleInput(control.default);
  return { element: createElement("div", { class: "dial" }, knob, field.element), setState };
}

function createKnobElement({ low, high }, label) {
  const parts = ["ring", "cap", "pointer"].map((name) => createElement("span", { class: name }));
  const ariaAttributes = { "aria-label": label, "aria-valuemin": low, "aria-valuemax": high };
  return createElement("div", { class: "knob", role: "slider", tabindex: 0, ...ariaAttributes }, ...parts);
}

/** Dragging up or right increases the value. Shift scales the movement by FINE_DRAG_FACTOR. */
function bindPointerDrag(element, { low, high }, getValue, onInput) {
  element.onpointerdown = (downEvent) => {
    let previousEvent = downEvent;
    let unroundedValue = getValue();
    element.setPointerCapture(downEvent.pointerId);
    element.onpointermove = (event) => {
      const isTouch = event.pointerType === "touch";
      const [rightPx, upPx] = [event.clientX - previousEvent.clientX, previousEvent.clientY - event.clientY];
      const isUndecided = isTouch && previousEvent === downEvent;
      if (isUndecided && Math.abs(rightPx) < Math.max(TOUCH_THRESHOLD_PX, Math.abs(upPx))) return;
      const distancePx = isTouch ? rightPx : rightPx + upPx;
      if (distancePx === 0) return;
      const delta =
        (distancePx / FULL_RANGE_DRAG_PX) * (high - low) * (event.shiftKey ? FINE_DRAG_FACTOR : 1);
      unroundedValue = clampValue(unroundedValue + delta, low, high);
      previousEvent = event;
      onInput(unroundedValue);
    };
  };
  element.onlostpointercapture = () => (element.onpointermove = null);
}

function bindKeyboard(element, { low, high }, step, getValue, onInput) {
  element.onkeydown = (event) => {
    const stepCount = STEPS_BY_KEY[event.key];
    const value = stepCount ? getValue() + stepCount * step : { Home: low, End: high }[event.key];
    if (value === undefined) return;
    event.preventDefault();
    onInput(value);
  };
}
