// The thread follows new text only while the reader is at its end. Anywhere else it stays put, even across a reload.
import { on } from "../ui/dom.js";

// Closer to the end than this counts as being there.
const NEAR_PIXELS = 40;

const scroller = document.getElementById("thread-scroller");
const button = document.getElementById("to-latest");
let following = true;
let lastTop = 0;

const distance = () => scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
const placeKey = () => `greppa.place.${location.pathname}`;
const topOf = (element) => element.getBoundingClientRect().top - scroller.getBoundingClientRect().top;

function notice() {
  // Text that shrinks also moves the position up, but leaves it at the very end.
  if (scroller.scrollTop < lastTop && distance() > 2) following = false;
  else if (scroller.scrollTop > lastTop && distance() < NEAR_PIXELS) following = true;
  lastTop = scroller.scrollTop;
  button.hidden = following || distance() < NEAR_PIXELS;
}

export function toLatest() {
  following = true;
  scroller.scrollTop = scroller.scrollHeight;
  lastTop = scroller.scrollTop;
  button.hidden = true;
}

/** Stops following, so that what the reader opens or switches grows under their eyes. */
export function stay() {
  following = false;
}

/** Makes a change above an element without moving that element on the screen. */
export function holding(element, change) {
  const before = topOf(element);
  change();
  scroller.scrollTop += topOf(element) - before;
}

function begin() {
  const found = location.hash && document.getElementById(location.hash.slice(1));
  const place = found ? { id: found.id, top: 24 } : JSON.parse(sessionStorage.getItem(placeKey()));
  const message = place && document.getElementById(place.id);
  if (!message) return toLatest();
  scroller.scrollTop += topOf(message) - place.top;
  lastTop = scroller.scrollTop;
  following = distance() < NEAR_PIXELS;
}

addEventListener("pagehide", () => {
  const message = !following && [...scroller.querySelectorAll(".message")].findLast((each) => topOf(each) <= 24);
  if (message) sessionStorage.setItem(placeKey(), JSON.stringify({ id: message.id, top: topOf(message) }));
  else sessionStorage.removeItem(placeKey());
});

const sizes = new ResizeObserver(() => {
  notice();
  if (following) toLatest();
});
sizes.observe(scroller);
sizes.observe(document.getElementById("thread"));
scroller.addEventListener("scroll", notice, { passive: true });
on("click", "#to-latest", toLatest);
on("click", "#thread summary", stay);
begin();
