// An element with an id and `data-poll` is fetched again, until it comes back without the attribute.
// The attribute's value is the URL to ask; an empty one means this page.
import { refill } from "./dom.js";
import { fetchMarkup } from "./requests.js";

const EVERY_MS = 1500;

/** Brings an element up to date from the element with the same id at a URL. */
export async function reload(element, url = location.href) {
  const page = location.href;
  const fresh = (await fetchMarkup(url)).getElementById(element.id);
  // A search has changed the address, and filled the element, meanwhile.
  if (url === page && page !== location.href) return;
  if (fresh.dataset.poll === undefined) delete element.dataset.poll;
  else element.dataset.poll = fresh.dataset.poll;
  refill(element, fresh.childNodes);
}

async function poll() {
  for (const element of document.querySelectorAll("[data-poll]")) {
    if (document.hidden || document.querySelector("#confirm[open]") || element.querySelector(":popover-open, dialog[open]")) continue;
    // The next round asks again.
    await reload(element, element.dataset.poll || location.href).catch(() => {});
  }
  setTimeout(poll, EVERY_MS);
}

setTimeout(poll, EVERY_MS);
