// A menu whose options can be browsed with the keyboard: only Enter or a pointer chooses one.

import { createOptions } from "../dom.js";

/** Call `onChoose(value)` for each choice in the select `element`. Returns `{ setChoices, setValue }`. */
export function bindMenu(element, onChoose) {
  // It shows a value that is not among the choices, such as a file's name.
  const unlistedOption = Object.assign(new Option(), { hidden: true, disabled: true });
  let currentValue = "";
  let isKeyEvent = false;
  let isBrowsing = false;

  function setValue(value) {
    currentValue = value;
    if (isBrowsing || (element.value === value && element.selectedIndex >= 0)) return;
    Object.assign(unlistedOption, { value, text: value || "none" });
    element.value = value;
  }

  function setChoices(names) {
    element.replaceChildren(...createOptions(names), unlistedOption);
    element.selectedIndex = -1;
    setValue(currentValue);
  }

  function cancelBrowsing() {
    isBrowsing = false;
    setValue(currentValue);
  }

  function chooseOption() {
    isBrowsing = false;
    onChoose(element.value);
  }

  // A closed menu fires `change` within the key's own task. An open one fires it later, once, on closing.
  element.onkeydown = element.onkeypress = (event) => {
    if (event.key === "Escape") cancelBrowsing();
    else if (event.key !== "Enter") {
      isKeyEvent = true;
      setTimeout(() => (isKeyEvent = false));
    } else if (isBrowsing) {
      event.preventDefault();
      chooseOption();
    }
  };
  element.onchange = () => (isKeyEvent ? (isBrowsing = true) : chooseOption());
  element.onblur = cancelBrowsing;
  return { setChoices, setValue };
}
