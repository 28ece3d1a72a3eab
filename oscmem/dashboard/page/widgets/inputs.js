// Widgets for rows of the control table. Each factory takes `onChange(value)`, which it calls on user input,
// and returns `{ element, setState({ value, isMixed }) }`.

import { createElement, createOptions } from "../dom.js";
import { MIXED_TEXT, createNumberField, createTextField } from "./fields.js";
import { createKnob } from "./knob.js";
import { bindMenu } from "./menu.js";

/** An integer control with a higher maximum gets a number field instead of a knob. */
const MAX_KNOB_INTEGER = 1000;

/** `label` is the widget's accessible name. */
export function createWidget(control, label, onChange) {
  const { type, low, high, choices } = control;
  if (type === "str") {
    const isEnumeration = choices.length > 0 && !control.accepts_text;
    return (isEnumeration ? createMenu : createSuggestingField)(control, label, onChange);
  }
  if (type === "int" && low === 0 && high === 1) return createToggle(label, onChange);
  return (type === "int" && high > MAX_KNOB_INTEGER ? createNumberField : createKnob)(control, label, onChange);
}

export function createMenu({ choices }, label, onChange) {
  const element = createElement("select", { "aria-label": label });
  const menu = bindMenu(element, onChange);
  menu.setChoices(choices);
  return { element, setState: ({ value, isMixed }) => menu.setValue(isMixed ? MIXED_TEXT : value) };
}

function createSuggestingField({ name, choices }, label, onChange) {
  const field = createTextField(label, String, onChange);
  document.body.append(createElement("datalist", { id: `choices-${name}` }, ...createOptions(choices)));
  field.element.setAttribute("list", `choices-${name}`);
  return field;
}

function createToggle(label, onChange) {
  const element = createElement("button", { role: "switch", "aria-label": label });
  element.onclick = () => onChange(element.getAttribute("aria-checked") === "true" ? 0 : 1);

  function setState({ value, isMixed }) {
    element.setAttribute("aria-checked", Boolean(value) && !isMixed);
    element.textContent = isMixed ? MIXED_TEXT : value ? "on" : "off";
  }
  return { element, setState };
}
