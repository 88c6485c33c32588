// What Enter means in a text box.

// Safari reports the Enter that ends a composition after the composition, with this key code.
const INPUT_METHOD = 229;

/** Enter sends, unless it belongs to an input method, Shift is held, or the keyboard is on a touch screen. */
export function isSendKey(event) {
  if (event.key !== "Enter" || event.isComposing || event.keyCode === INPUT_METHOD) return false;
  return event.ctrlKey || event.metaKey || !(event.shiftKey || matchMedia("(pointer: coarse)").matches);
}
