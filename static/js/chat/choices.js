// The conversation's model and scopes. A new chat sends them with its first question; later they are saved at once.
import { on } from "../ui/dom.js";
import { current } from "./current.js";
import { client } from "./session.js";

const choices = document.getElementById("choices");
const chosenModel = () => choices.querySelector("[data-model][aria-pressed=true]");
const chosenScopes = () => [...choices.querySelectorAll("#scope-menu :checked")];
// Saves go one after another, so that the last choice is the one that stays.
let saving = Promise.resolve();
// When the last choice was stored. A page that was fetched before then doesn't have it.
let savedAt = 0;

/** The fields of POST /chat. */
export function chosen() {
  const model = chosenModel()?.dataset.model;
  return current.temporary ? { model } : { model, scopes: chosenScopes().map((box) => box.value) };
}

/** Takes over the choices as the server has them, unless the person is making one. */
export function adoptChoices(fresh, fetchedAt) {
  if (choices.querySelector(":popover-open") || fetchedAt < savedAt) return;
  choices.replaceChildren(...fresh.children);
  showLabels();
}

function showLabels() {
  const [model, scopes] = [chosenModel(), chosenScopes()];
  const several = choices.querySelector("#scope-menu input:not(:checked)") ? `${scopes.length} scopes` : "All memory";
  const memory = ["No memory", scopes[0]?.dataset.name][scopes.length] ?? several;
  document.getElementById("model-label")?.replaceChildren(model?.dataset.model ?? "No model");
  document.getElementById("scope-label")?.replaceChildren(memory);
  document.getElementById("starter-note").hidden = !model?.hasAttribute("data-starter");
}

function save() {
  showLabels();
  if (!current.id) return;
  const changes = chosen();
  savedAt = Infinity;
  const mine = saving.catch(() => {}).then(() => client.request("PATCH", `/conversations/${current.id}`, changes));
  saving = mine;
  return mine.finally(() => {
    if (saving === mine) savedAt = performance.now();
  });
}

on("change", "#scope-menu", save);
on("click", "[data-model]", (button) => {
  for (const each of choices.querySelectorAll("[data-model]")) each.ariaPressed = each === button;
  return save();
});
showLabels();
