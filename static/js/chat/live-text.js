// An answer's text while it arrives. The server renders it, one request at a time; whatever the last
// rendering does not cover is shown after it as plain text, so no text that has arrived is ever hidden.
import { fetchMarkup } from "../ui/requests.js";

// At most five requests a second, far inside the rate limit, and fewer as rendering gets slower.
const SHORTEST_PAUSE_MS = 200;
const PAUSE_AFTER_FAILURE_MS = 3000;
const TEXT_HOLDERS = "p, ul, ol, li, blockquote, h3, h4, h5, h6, .code, pre, pre > code";

export class LiveText {
  #text = "";
  #sources = [];
  // How much of the text the shown markup covers. A reset starts a new draft, and voids requests under way.
  #covered = 0;
  #draft = 0;
  #stale = false;
  #busy = false;
  #tail = Object.assign(document.createElement("span"), { className: "unrendered" });

  constructor(element) {
    this.element = element;
  }

  /** The whole text so far, and the sources that it may cite. */
  show(text, sources) {
    if (!text.startsWith(this.#text)) {
      this.#covered = 0;
      this.#draft += 1;
      this.element.replaceChildren();
    }
    const changed = text !== this.#text || sources !== this.#sources;
    [this.#text, this.#sources] = [text, sources];
    if (!text || !changed) return;
    this.#showTail();
    this.#render();
  }

  #showTail() {
    this.#tail.textContent = this.#text.slice(this.#covered);
    if (this.#tail.isConnected || !this.#tail.textContent) return;
    let holder = this.element;
    while (holder.lastElementChild?.matches(TEXT_HOLDERS)) holder = holder.lastElementChild;
    holder.append(this.#tail);
  }

  async #render() {
    this.#stale = true;
    if (this.#busy) return;
    this.#busy = true;
    while (this.#stale && this.element.isConnected) {
      // Frames stop in a hidden tab, and so do its requests.
      await new Promise(requestAnimationFrame);
      this.#stale = false;
      const pause = await this.#renderOnce();
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    this.#busy = false;
  }

  async #renderOnce() {
    // Markdown drops trailing space, so it stays in the tail, where it keeps the next word apart.
    const [text, draft, began] = [this.#text.trimEnd(), this.#draft, performance.now()];
    try {
      const sources = this.#sources.map(({ id, scope_id, document_id }) => ({ id, scope_id, document_id }));
      const markup = await fetchMarkup("/render/", JSON.stringify({ text, sources }));
      if (draft === this.#draft) this.#adopt(markup, text.length);
      return Math.max(SHORTEST_PAUSE_MS, 2 * (performance.now() - began));
    } catch {
      this.#stale = true;
      return PAUSE_AFTER_FAILURE_MS;
    }
  }

  // Blocks that have not changed stay, and with them the reader's selection and sideways scrolling.
  #adopt(markup, covered) {
    this.#tail.remove();
    const [old, fresh] = [[...this.element.children], [...markup.children]];
    let same = 0;
    while (same < fresh.length && old[same]?.isEqualNode(fresh[same])) same += 1;
    for (const block of old.slice(same)) block.remove();
    this.element.append(...fresh.slice(same));
    this.#covered = covered;
    this.#showTail();
  }
}
