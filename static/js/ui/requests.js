// Requests for pieces of pages. Every failure is an Error whose message is fit to show.
import { parse } from "./dom.js";

export function csrfToken() {
  return document.querySelector("[name=csrfmiddlewaretoken]").value;
}

/** The markup at a URL; with a body, of a POST to it. */
export async function fetchMarkup(url, body) {
  const options = body === undefined ? {} : { method: "POST", body, headers: { "X-CSRFToken": csrfToken() } };
  let response, markup;
  try {
    response = await fetch(url, options);
    markup = parse(await response.text());
  } catch {
    throw new Error("The server cannot be reached. Check your connection and try again.");
  }
  if (response.redirected && new URL(response.url).pathname.startsWith("/accounts/login/")) {
    throw Object.assign(new Error("You are logged out. Reload the page to log in."), { status: 401 });
  }
  if (!response.ok) {
    const cause = markup.getElementById("refusal")?.textContent ?? `The server answered ${response.status}.`;
    throw Object.assign(new Error(cause), { status: response.status });
  }
  return markup;
}
