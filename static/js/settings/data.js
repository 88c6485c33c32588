// An export has a row while it is sent. Once the server has it, the list of imports shows the rest of its way.
import { client } from "../chat/session.js";
import { confirmed } from "../ui/dialogs.js";
import { on, stamp } from "../ui/dom.js";
import { focusPlace, placeOf, removeRow } from "../ui/focus.js";
import { reload } from "../ui/polling.js";
import { onFiles, send } from "../ui/uploading.js";

const input = document.getElementById("export-file");
const imports = document.getElementById("imports");
const uploads = document.getElementById("uploads");
const refresh = () => reload(imports).catch(() => (imports.dataset.poll = ""));

async function upload(file, row) {
  const bar = row.querySelector("progress");
  try {
    if (file.size > input.dataset.largest) {
      throw new Error(`The file is larger than ${input.dataset.largest / 2 ** 30} GB. Unpack it, and send only its conversations.`);
    }
    await send("/api/v1/imports", file, (share) => (bar.value = share));
  } catch (error) {
    bar.remove();
    row.querySelector(".tile").classList.add("error");
    row.querySelector("[role=alert]").textContent = error.message;
    row.querySelector("[data-dismiss]").hidden = false;
    return;
  }
  await refresh();
  row.remove();
}

let turn = Promise.resolve();

onFiles(input, (files) => {
  for (const file of files) {
    const row = stamp("upload-row");
    row.querySelector(".list-title").textContent = file.name;
    uploads.append(row);
    turn = turn.then(() => upload(file, row));
  }
});
on("click", "#choose-export", () => input.click());
on("click", "#uploads [data-dismiss]", (button) => removeRow(button.closest("li")));
on("click", "[data-remove-import]", async (button) => {
  const { removeImport: id, consequence } = button.dataset;
  const place = placeOf(button);
  if (consequence && !(await confirmed(consequence, "Stop the import"))) return;
  await client.request("DELETE", `/imports/${id}`);
  await refresh();
  focusPlace(place);
});
addEventListener("beforeunload", (event) => uploads.querySelector("progress") && event.preventDefault());
