// The lists of conversations, kept in step with other tabs, and each conversation's menu.
import { coalesced } from "../ui/coalescing.js";
import { confirmed } from "../ui/dialogs.js";
import { on } from "../ui/dom.js";
import { reload } from "../ui/polling.js";
import { toast } from "../ui/toasts.js";
import { announce, client, onNotice } from "./session.js";

const SCROLLED = "greppa.sidebar.scrolled";

const scroller = document.getElementById("sidebar-list");
const menu = document.getElementById("conversation-menu");
const renaming = document.getElementById("rename");
// The `data-` attributes of the button that opened the menu.
let chosen = null;

function markCurrent() {
  for (const link of document.querySelectorAll(".conversation > a, .sidebar-links > [href='/']")) {
    link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
  }
}

const refresh = coalesced(async () => {
  await reload(document.getElementById("conversations"), "/chats/recent/");
  markCurrent();
});

onNotice(({ topic }) => {
  if (!["connected", "conversation", "message"].includes(topic)) return;
  // A failure means that the connection is lost, and its return brings another notice.
  refresh().catch(console.warn);
  const results = document.querySelector("[data-lists-conversations]");
  if (results && topic === "conversation") reload(results).catch(console.warn);
});

async function change(changes) {
  await client.request("PATCH", `/conversations/${chosen.conversation}`, changes);
  announce({ topic: "conversation", conversation_id: chosen.conversation });
}

const ACTIONS = {
  pin: () => change({ pinned: true }),
  unpin: () => change({ pinned: false }),
  unarchive: () => change({ archived: false }),
  export: () => location.assign(`/api/v1/conversations/${chosen.conversation}/export`),
  async archive() {
    await change({ archived: true });
    toast("Archived. You can find it under Search chats.");
  },
  rename() {
    const input = renaming.querySelector("input");
    input.value = chosen.title;
    renaming.showModal();
    input.select();
  },
  async delete() {
    const { conversation, title } = chosen;
    if (!(await confirmed(`“${title}” will be deleted, with everything that was remembered from it.`, "Delete"))) return;
    await client.request("DELETE", `/conversations/${conversation}`);
    announce({ topic: "conversation", conversation_id: conversation, deleted: true });
  },
};

on("click", "[data-conversation]", (button) => {
  chosen = { ...button.dataset };
  const state = chosen.state.split(" ");
  for (const item of menu.querySelectorAll("[data-when]")) {
    item.hidden = state.includes("temporary") || !state.includes(item.dataset.when);
  }
});
on("click", "#conversation-menu [data-action]", (item) => ACTIONS[item.dataset.action]());
on("submit", "#rename form", async (form, event) => {
  event.preventDefault();
  renaming.close();
  await change({ title: form.elements.title.value });
});

on("keydown", "body", (_, event) => {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
  const path = (event.shiftKey ? { o: "/" } : { k: "/chats/" })[event.key.toLowerCase()];
  if (!path) return;
  event.preventDefault();
  location.assign(path);
});

markCurrent();
scroller.scrollTop = sessionStorage.getItem(SCROLLED);
addEventListener("pagehide", () => sessionStorage.setItem(SCROLLED, scroller.scrollTop));
