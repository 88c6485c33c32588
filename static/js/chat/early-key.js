// Runs before the page is drawn, and so before its modules have arrived. The composer then acts on the last key.
addEventListener("keydown", (event) => (window.lastKey = event));
