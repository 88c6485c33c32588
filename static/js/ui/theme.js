// The theme switch. The choice belongs to the browser, and its other tabs follow.
import { on } from "./dom.js";

function show() {
  const theme = localStorage.getItem("greppa.theme") ?? "system";
  document.documentElement.dataset.theme = theme;
  for (const button of document.querySelectorAll("[data-theme-choice]")) {
    button.ariaPressed = button.dataset.themeChoice === theme;
  }
}

on("click", "[data-theme-choice]", (button) => {
  localStorage.setItem("greppa.theme", button.dataset.themeChoice);
  show();
});
addEventListener("storage", show);
show();
