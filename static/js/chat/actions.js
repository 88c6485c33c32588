// What can be done with a message: edit, regenerate, continue, undo what it taught, and move between its versions.
import { on, stamp } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";
import { chosen } from "./choices.js";
import { current } from "./current.js";
import { isSendKey } from "./keys.js";
import { stay, toLatest } from "./scrolling.js";
import { client } from "./session.js";
import { refresh } from "./thread.js";

const idOf = (element) => element.closest(".message").dataset.id;
// A model that has only just been chosen may not be saved yet.
const withModel = () => ({ model: chosen().model });

// The button is off until the result is shown, so a double click acts once.
async function once(button, act) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = true;
  await act().finally(() => (button.ariaDisabled = null));
}

const ask = (button, request) => once(button, () => request().then(refresh).then(toLatest));

on("click", "[data-regenerate]", (button) => ask(button, () => client.regenerate(idOf(button), withModel())));
on("click", "[data-continue]", (button) => ask(button, () => client.send("Continue.", { parent_id: idOf(button) })));

on("click", "[data-branch]", async (button) => {
  stay();
  await client.request("PATCH", `/conversations/${current.id}`, { message_id: button.dataset.branch });
  await refresh();
});

on("click", "[data-undo]", (button) =>
  once(button, async () => {
    await client.request("POST", `/scopes/me/facts/${button.dataset.undo}/undo`).finally(refresh);
    toast("Undone. That is no longer remembered.");
  }),
);

on("keydown", "#question", (input, event) => {
  if (event.key !== "ArrowUp" || input.value || event.isComposing) return;
  event.preventDefault();
  [...document.querySelectorAll("[data-edit]")].at(-1)?.click();
});

on("click", "[data-edit]", (button) => {
  const question = button.closest(".message");
  const editor = question.querySelector(".question-editor") ?? stamp("question-editor");
  const input = editor.querySelector("textarea");
  input.value ||= question.querySelector(".bubble").textContent;
  stay();
  question.append(editor);
  input.focus();
});

on("submit", ".question-editor", (editor, event) => {
  event.preventDefault();
  return ask(editor.querySelector(".primary"), () => client.edit(idOf(editor), editor.querySelector("textarea").value, withModel()));
});

on("reset", ".question-editor", (editor) => {
  const question = editor.parentElement;
  editor.remove();
  question.querySelector("[data-edit]").focus();
});

on("keydown", ".question-editor textarea", (input, event) => {
  if (event.key === "Escape" && !event.isComposing) input.form.reset();
  if (!isSendKey(event)) return;
  event.preventDefault();
  input.form.requestSubmit();
});
