/** Make the buttons in `container` mutually exclusive, and call `onSelect(button.value)` on a click. */
export function bindButtonGroup(container, onSelect) {
  container.onclick = ({ target }) => {
    if (!target.matches("button")) return;
    for (const button of container.children) button.setAttribute("aria-pressed", button === target);
    onSelect(target.value);
  };
}
