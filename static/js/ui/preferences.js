// Runs before the first paint, so that the page never flashes in the wrong theme or layout.
document.documentElement.dataset.theme = localStorage.getItem("greppa.theme") ?? "system";
document.documentElement.toggleAttribute("data-sidebar-closed", localStorage.getItem("greppa.sidebar") === "closed");
