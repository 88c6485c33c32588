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

/**
 * Makes a parent's children, from the one at `start` on, equal to the fresh nodes. It keeps every node that it can,
 * and with them the reader's selection, focus and sideways scrolling.
 */
export function morph(parent, fresh, start = 0) {
  const old = [...parent.childNodes].slice(start);
  for (const node of old.slice(fresh.length)) node.remove();
  fresh.forEach((node, at) => {
    const kept = old[at];
    if (!kept) parent.append(node);
    else if (kept.isEqualNode(node)) return;
    else if (kept instanceof Text && node instanceof Text && node.data.startsWith(kept.data)) kept.appendData(node.data.slice(kept.length));
    else if (kept.cloneNode().isEqualNode(node.cloneNode())) morph(kept, [...node.childNodes]);
    else kept.replaceWith(node);
  });
}
