// What can be done with a message: edit, regenerate, continue, and move between its versions.
import { on, stamp } from "../ui/dom.js";
import { current } from "./current.js";
import { isSendKey } from "./keys.js";
import { stay, toLatest } from "./scrolling.js";
import { client } from "./session.js";
import { refresh } from "./thread.js";

const idOf = (element) => element.closest(".message").dataset.id;

// The button is off until the new answer is shown, so a double click asks once.
async function ask(button, request) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = true;
  try {
    await request();
    await refresh();
    toLatest();
  } finally {
    button.ariaDisabled = null;
  }
}

on("click", "[data-regenerate]", (button) => ask(button, () => client.regenerate(idOf(button))));
on("click", "[data-continue]", (button) => ask(button, () => client.send("Continue.", { parent_id: idOf(button) })));

on("click", "[data-branch]", async (button) => {
  stay();
  await client.request("PATCH", `/conversations/${current.id}`, { message_id: button.dataset.branch });
  await refresh();
});

on("click", "[data-edit]", (button) => {
  const question = button.closest(".message");
  const editor = stamp("question-editor");
  const input = editor.querySelector("textarea");
  input.value = question.querySelector(".bubble").textContent;
  stay();
  question.append(editor);
  input.focus();
});

on("submit", ".question-editor", (editor, event) => {
  event.preventDefault();
  return ask(editor.querySelector(".primary"), () => client.edit(idOf(editor), editor.querySelector("textarea").value));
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
