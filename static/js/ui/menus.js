// A `.menu` is a popover. It opens beside the button that was pressed, and arrow keys move through it.
import { on } from "./dom.js";

const GAP = 6;
const ITEMS = "a, button, input";

function place(menu, button) {
  const anchor = button.getBoundingClientRect();
  const { width, height } = menu.getBoundingClientRect();
  const fitsBelow = anchor.bottom + GAP + height < innerHeight;
  menu.dataset.placed = "";
  menu.style.top = `${Math.max(GAP, fitsBelow ? anchor.bottom + GAP : anchor.top - GAP - height)}px`;
  menu.style.left = `${Math.max(GAP, Math.min(anchor.left, innerWidth - width - GAP))}px`;
}

on("click", "[popovertarget]", (button) => {
  const menu = button.popoverTargetElement;
  requestAnimationFrame(() => {
    if (!menu.matches(":popover-open")) return;
    place(menu, button);
    (menu.querySelector(":checked") ?? menu.querySelector(`:is(${ITEMS}):not([hidden], [type=hidden])`))?.focus();
  });
});

on("click", ".menu > :is(a, button)", (item) => item.parentElement.hidePopover());

on("keydown", ".menu", (menu, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = [...menu.querySelectorAll(ITEMS)].filter((item) => item.checkVisibility());
  items.at((items.indexOf(document.activeElement) + step) % items.length).focus();
});
