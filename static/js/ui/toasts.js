// Long enough to read two lines.
const SHOWN_MS = 7000;

export function toast(text, level = "success") {
  const toasts = document.getElementById("toasts");
  if (toasts.lastElementChild?.textContent === text) return;
  const notice = Object.assign(document.createElement("div"), { className: `notice ${level}`, textContent: text });
  toasts.append(notice);
  setTimeout(() => notice.remove(), SHOWN_MS);
}
