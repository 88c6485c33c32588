// Events are delegated, so that markup which arrives later needs no setting up.
import { toast } from "./toasts.js";

/** Handles events inside any element that matches. A failure is shown to the person. */
export function on(type, selector, handler) {
  document.addEventListener(type, async (event) => {
    const element = event.target.closest?.(selector);
    if (!element) return;
    try {
      await handler(element, event);
    } catch (error) {
      toast(error.message, "error");
    }
  });
}

/** The nodes of markup that this server rendered. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/** A copy of the element in a <template>. */
export function stamp(id) {
  return document.getElementById(id).content.firstElementChild.cloneNode(true);
}

/** Replaces an element's children. Focus stays on the control with the same id, if there is one. */
export function refill(element, nodes) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.replaceChildren(...nodes);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
