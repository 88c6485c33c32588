// Runs before the page is drawn, and so before its modules have arrived. It leads typing into the box, and the
// composer then acts on the last key that was pressed there.
window.keepKey = (event) => {
  const box = document.getElementById("question");
  if (event.target === document.body && event.key?.length === 1) box?.focus();
  window.lastKey = document.activeElement === box ? event : null;
};
addEventListener("keydown", window.keepKey);
