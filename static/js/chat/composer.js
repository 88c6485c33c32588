// Writing and sending a question. It stays in the box, and in the draft, until the server has accepted it.
import { on } from "../ui/dom.js";
import { attachments } from "./attachments.js";
import { chosen, withModel } from "./choices.js";
import { current } from "./current.js";
import { unsent } from "./dialogs.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { isSendKey } from "./keys.js";
import { toLatest } from "./scrolling.js";
import { announce, client } from "./session.js";
import { refresh, thread } from "./thread.js";

const [form, input, send, stop, failure] = ["composer", "question", "send", "stop", "send-error"].map((id) =>
  document.getElementById(id),
);
const draft = loadDraft();
const unfinished = () => [...thread.querySelectorAll("[data-live], [data-unseen]")];

function update() {
  const empty = !input.value.trim();
  stop.hidden = !unfinished().length;
  send.hidden = empty && !stop.hidden;
  send.disabled = empty || input.readOnly;
  // The form keeps its height while the box is measured, or the thread above it would jump.
  form.style.minHeight = `${form.offsetHeight}px`;
  input.style.height = "0";
  input.style.height = `${input.scrollHeight}px`;
  form.style.minHeight = "";
}

function edited() {
  failure.hidden = true;
  update();
  saveDraft(Object.assign(draft, { text: input.value, attachments: attachments.accepted(), sent: undefined }));
}

async function ask() {
  const fields = { conversation_id: current.id, temporary: current.temporary, attachments: await attachments.ready(), ...chosen() };
  if (!current.id) Object.assign(fields, unsent, { project_id: current.project });
  // If the reply is lost, the same draft is sent again under the same key, even after a reload, and is answered once.
  const body = JSON.stringify(fields);
  if (draft.sent?.body !== body) draft.sent = { body, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  saveDraft(draft);
  const { conversation_id } = await client.send(input.value, { ...fields, idempotency_key: draft.sent.key });
  input.value = "";
  attachments.clear();
  edited();
  if (current.id) return;
  current.id = conversation_id;
  history.replaceState(null, "", `/c/${conversation_id}/`);
  announce({ topic: "conversation" });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (send.disabled) return;
  input.readOnly = failure.hidden = true;
  update();
  try {
    await withModel(ask);
    toLatest();
    refresh();
  } catch (error) {
    failure.textContent = `${error.message} Your message is still here.`;
    failure.hidden = false;
  }
  input.readOnly = false;
  update();
});

input.addEventListener("keydown", (event) => {
  if (!isSendKey(event)) return;
  event.preventDefault();
  form.requestSubmit();
});
input.addEventListener("input", edited);
document.getElementById("attachments").addEventListener("change", () => input.readOnly || edited());
thread.addEventListener("refreshed", update);
addEventListener("resize", update);

on("click", "#send, #stop", () => matchMedia("(pointer: coarse)").matches || input.focus());
on("click", "#stop", () => Promise.all(unfinished().map((answer) => client.cancel(answer.dataset.id))));
on("click", "[data-begin]", (link, event) => {
  event.preventDefault();
  input.value ||= link.dataset.begin;
  input.focus();
  edited();
});

// Whatever was typed before this script arrived is kept too. Enter sends it, unless a draft joins it unseen.
removeEventListener("keydown", window.keepKey);
const sendsAtOnce = window.lastKey && isSendKey(window.lastKey) && !draft.text && !draft.attachments.length;
const typed = sendsAtOnce ? input.value.trimEnd() : input.value;
if (typed) Object.assign(draft, { text: draft.text ? `${draft.text}\n${typed}` : typed, sent: undefined });
input.value = draft.text;
attachments.restore(draft.attachments);
update();
if (!matchMedia("(pointer: coarse)").matches) input.focus();
if (sendsAtOnce) form.requestSubmit();
