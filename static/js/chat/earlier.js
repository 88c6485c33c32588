// The read-only page of an earlier part, or another branch, of a chat.
import { on } from "../ui/dom.js";
import { client } from "./session.js";

on("click", "[data-resume]", async ({ dataset, value }) => {
  await client.request("PATCH", `/conversations/${dataset.resume}`, { message_id: value });
  location.assign(`/c/${dataset.resume}/`);
});
