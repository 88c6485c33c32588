// The thread is whatever the server renders. After any change, from any tab, it is fetched again,
// and only the messages that differ are replaced.
import { coalesced } from "../ui/coalescing.js";
import { on, refill } from "../ui/dom.js";
import { fetchMarkup } from "../ui/requests.js";
import { adoptChoices } from "./choices.js";
import { current } from "./current.js";
import { follow } from "./following.js";
import { holding } from "./scrolling.js";
import { client, onNotice } from "./session.js";

const RETRY_MS = 3000;

export const thread = document.getElementById("thread");
// Each message's markup as it was served, before the reader opened or edited anything in it.
const served = new WeakMap();
let retry = null;

const fetchThread = coalesced(async () => {
  clearTimeout(retry);
  try {
    const fetchedAt = performance.now();
    show(await fetchMarkup(`/c/${current.id}/thread/`), fetchedAt);
  } catch (error) {
    if (error.status === 404) location.replace("/");
    else retry = setTimeout(refresh, RETRY_MS);
  }
});

/** Resolves after one try. A failed try is repeated until the thread is up to date. */
export async function refresh() {
  if (current.id) await fetchThread();
}

function show(markup, fetchedAt) {
  const focused = thread.contains(document.activeElement) && document.activeElement;
  const head = markup.getElementById("chat-head");
  document.title = `${head.querySelector("h1").textContent} · Greppa`;
  refill(document.getElementById("chat-head"), head.childNodes);
  adoptChoices(markup.getElementById("choices"), fetchedAt);
  merge([...markup.getElementById("thread").children]);
  thread.dispatchEvent(new Event("refreshed"));
  if (focused && !focused.isConnected) {
    (document.getElementById(focused.id) ?? thread.parentElement).focus({ preventScroll: true });
  }
}

function merge(fresh) {
  // Earlier pages stay as long as the fresh messages still follow on from them.
  const messages = fresh.filter((element) => element.id !== "earlier");
  const parent = messages[0]?.dataset.parent;
  let previous = thread.querySelector(`#${parent} + .remembered`) ?? document.getElementById(parent);
  const wanted = previous ? messages : fresh;
  const ids = new Set(wanted.map((element) => element.id));
  for (const old of [...thread.children].slice([...thread.children].indexOf(previous) + 1)) {
    if (!ids.has(old.id)) old.remove();
  }
  for (const element of wanted) {
    const old = document.getElementById(element.id);
    if (old && served.get(old) === element.outerHTML) {
      previous = old;
      continue;
    }
    if (old) replace(old, element);
    else if (previous) previous.after(element);
    else thread.prepend(element);
    take(element);
    previous = element;
  }
}

/** Code and tables stay scrolled to where they were being read. */
function replace(old, fresh) {
  const wide = (message) => [...message.querySelectorAll(":scope > .prose :is(pre, .table-scroller)")];
  const places = wide(old).map((block) => block.scrollLeft);
  old.replaceWith(fresh);
  wide(fresh).forEach((block, at) => places[at] && (block.scrollLeft = places[at]));
}

function take(element) {
  served.set(element, element.outerHTML);
  if (element.matches("[data-live]")) follow(element, refresh);
  if (element.matches("[data-unseen]")) {
    client.follow(element.dataset.id, { onEvent: ({ type }) => ["done", "error"].includes(type) && refresh() });
  }
  if (element.id === "earlier") nearTop.observe(element);
}

const showEarlier = coalesced(async () => {
  const link = document.getElementById("earlier");
  if (!link) return;
  const elements = [...(await fetchMarkup(link.href)).getElementById("thread").children];
  if (!link.isConnected) return;
  holding(link.nextElementSibling, () => link.replaceWith(...elements));
  elements.forEach(take);
  thread.dispatchEvent(new Event("refreshed"));
});

const nearTop = new IntersectionObserver(
  // If this fails the link is still there, and pressing it tells why.
  (entries) => entries.some((entry) => entry.isIntersecting) && showEarlier().catch(console.warn),
  { root: thread.parentElement, rootMargin: "600px" },
);

on("click", "#earlier", (_, event) => {
  event.preventDefault();
  return showEarlier();
});

onNotice(({ topic, conversation_id }) => {
  // A question that names a scope which has closed since would be refused. The draft survives a reload.
  if (topic === "access" && !current.id) location.reload();
  else if (["connected", "access"].includes(topic) || conversation_id === current.id) refresh();
});

// No notice tells of a change to the models, which is made in another tab or by someone else.
addEventListener("focus", refresh);

[...thread.children].forEach(take);
