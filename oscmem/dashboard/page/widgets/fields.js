// Text and number fields. inputs.js documents the interface of a widget.

import { emitEvent } from "../connection.js";
import { createElement } from "../dom.js";
import { clampValue } from "../math.js";

export const MIXED_TEXT = "mixed";
const SIGNIFICANT_DIGITS = 5;

/** `formatValue` converts the control's value to text. Enter or leaving the field calls `onChange`. */
export function createTextField(label, formatValue, onChange) {
  const element = createElement("input", { "aria-label": label, autocomplete: "off" });
  let currentText = "";
  let isEditing = false;

  function finishEditing(shouldSend) {
    const text = isEditing && element.value.trim();
    [isEditing, element.value] = [false, currentText];
    if (text && shouldSend) onChange(text);
  }

  element.onfocus = () => element.select();
  element.oninput = () => (isEditing = true);
  // Browsers disagree on when `change` fires in a field whose value a script also sets.
  element.onchange = element.onblur = () => finishEditing(true);
  element.onkeydown = ({ key, isComposing }) => {
    if (!isComposing && (key === "Enter" || key === "Escape")) finishEditing(key === "Enter");
  };

  function setState({ value, isMixed }) {
    currentText = isMixed ? MIXED_TEXT : formatValue(value);
    if (!isEditing && element.value !== currentText) element.value = currentText;
  }
  return { element, setState };
}

/** It accepts a decimal comma, and `auto` if the control does. */
export function createNumberField({ name, type, low, high, has_auto: hasAuto }, label, onChange) {
  const formatValue = (value) => String(type === "int" ? value : Number(value.toPrecision(SIGNIFICANT_DIGITS)));
  return createTextField(label, formatValue, (text) => {
    const number = Number(text.replace(",", "."));
    if (hasAuto && text.toLowerCase() === "auto") onChange("auto");
    else if (Number.isNaN(number)) emitEvent("error", name, `expected a number from ${low} to ${high}`);
    else onChange(clampValue(type === "int" ? Math.round(number) : number, low, high));
  });
}
