// `data-copy="SELECTOR"` copies that element's text; `data-copy` alone, that of the `data-copied` beside it.
import { on } from "./dom.js";

const CONFIRMED_MS = 1500;

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Over plain HTTP, as on a home network, browsers offer only the older way.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  if (!document.execCommand("copy")) throw new Error("The browser did not allow copying. Select the text instead.");
}

on("click", "[data-copy]", async (button) => {
  const source = button.dataset.copy
    ? document.querySelector(button.dataset.copy)
    : button.closest(":has([data-copied])").querySelector("[data-copied]");
  await copy(source.value ?? source.textContent);
  const symbol = button.querySelector("use");
  symbol?.setAttribute("href", "#i-check");
  setTimeout(() => symbol?.setAttribute("href", "#i-copy"), CONFIRMED_MS);
});
