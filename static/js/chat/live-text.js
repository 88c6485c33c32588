// An answer's text while it arrives. The server renders it, one request at a time. Words that the last rendering
// does not cover are shown after it at once. Markup waits for the next, and is shown raw only if that is late.
// Blocks that the server calls finished stay as they are, and only the text after them is sent again.
import { morph } from "../ui/dom.js";
import { fetchMarkup } from "../ui/requests.js";

const SHORTEST_PAUSE_MS = 300;
// Bare words, and lines of code, look nearly the same before they are rendered, so they can wait: for this
// long, and until they are this share of their block. All of a block's renderings then cost a few times its last.
const PLAIN_PAUSE_MS = 1500;
const PLAIN_SHARE = 0.25;
// One very long block is rendered less and less often, so that a second of it always costs the same.
const CHARACTERS_PER_MS = 5;
const LONGEST_HIDDEN_MS = 2000;
const PAUSE_AFTER_FAILURE_MS = 3000;
const TEXT_HOLDERS = "p, ul, ol, li, blockquote, h3, h4, h5, h6, .code, pre, pre > code";
const MARKUP = /[\n\r*_`~[\]$\\|#>]/;
const FENCE = /```|~~~/;
const CLOSED = /\n *(```|~~~)$/;
const LINE = /[^\r\n]*(?:\r\n?|\n)/g;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class LiveText {
  #text = "";
  #sources = [];
  // How much of the text the shown markup covers. A reset starts a new draft, and voids requests under way.
  #covered = 0;
  // How much of it has been shown in any form. That is never taken back.
  #shown = 0;
  #finished = { characters: 0, blocks: 0 };
  #draft = 0;
  #stale = false;
  #busy = false;
  #renderedAt = -Infinity;
  // The timer that runs while markup is hidden, and whether it has run out.
  #hiding = null;
  #isLate = false;
  #tail = Object.assign(document.createElement("span"), { className: "unrendered" });

  constructor(element) {
    this.element = element;
  }

  /** The whole text so far, and the sources that it may cite. */
  show(text, sources) {
    const withdrawn = !text.startsWith(this.#text);
    const newSources = sources.map(({ id }) => id).join() !== this.#sources.map(({ id }) => id).join();
    if (withdrawn) {
      this.#covered = this.#shown = 0;
      this.element.replaceChildren();
    }
    if (withdrawn || newSources) {
      this.#draft += 1;
      this.#finished = { characters: 0, blocks: 0 };
      this.#renderedAt = -Infinity;
    }
    const changed = text !== this.#text || newSources;
    [this.#text, this.#sources] = [text, sources];
    if (!text || !changed) return;
    this.#showTail();
    this.#render();
  }

  get #lastBlock() {
    return this.#tail.parentNode === this.element ? this.#tail.previousElementSibling : this.element.lastElementChild;
  }

  /** The text past the rendering, and where in it the first markup is. */
  #uncovered() {
    const text = this.#text.slice(this.#covered);
    const end = this.#text.substring(this.#covered - 12, this.#covered);
    const block = this.#lastBlock;
    // Only the renderer knows which cell a word belongs in.
    if (block?.matches(".table-scroller")) return [text, text.trim() ? 0 : -1];
    return [text, text.search(block?.matches(".code") && !CLOSED.test(end) ? FENCE : MARKUP)];
  }

  #showTail() {
    const [text, markup] = this.#uncovered();
    this.#tail.textContent = markup < 0 || this.#isLate ? text : text.slice(0, Math.max(markup, this.#shown - this.#covered));
    this.#shown = this.#covered + this.#tail.textContent.length;
    if (markup >= 0) {
      // Raw rows cannot be read, so a long table's also wait out the pause between its renderings.
      const table = this.#lastBlock?.matches(".table-scroller") ? this.#covered - this.#finished.characters : 0;
      this.#hiding ??= setTimeout(() => {
        this.#isLate = true;
        this.#showTail();
      }, LONGEST_HIDDEN_MS + table / CHARACTERS_PER_MS);
    }
    if (this.#tail.isConnected || !this.#tail.textContent) return;
    let holder = this.element;
    while (holder.lastElementChild?.matches(TEXT_HOLDERS)) holder = holder.lastElementChild;
    holder.append(this.#tail);
  }

  #canWait() {
    const [text, markup] = this.#uncovered();
    if (markup >= 0 || this.#renderedAt === -Infinity) return false;
    const open = this.#text.length - this.#finished.characters;
    return performance.now() - this.#renderedAt < PLAIN_PAUSE_MS || text.length < PLAIN_SHARE * open;
  }

  async #render() {
    this.#stale = true;
    if (this.#busy) return;
    this.#busy = true;
    while (this.#stale && this.element.isConnected) {
      // Frames stop in a hidden tab, and so do its requests.
      await new Promise(requestAnimationFrame);
      await pause(this.#canWait() ? SHORTEST_PAUSE_MS / 3 : await this.#renderOnce());
    }
    this.#busy = false;
  }

  /** Gives the time to wait before the next. */
  async #renderOnce() {
    // Markdown drops trailing space, so it stays in the tail, where it keeps the next word apart.
    const [start, draft, began] = [this.#finished.characters, this.#draft, performance.now()];
    const text = this.#text.slice(start).trimEnd();
    const cited = /\[\d/.test(text) ? this.#sources : [];
    [this.#stale, this.#renderedAt] = [false, began];
    try {
      const sources = cited.map(({ id, scope_id, document_id }) => ({ id, scope_id, document_id }));
      const markup = await fetchMarkup("/render/", JSON.stringify({ text, sources }));
      if (draft === this.#draft) this.#adopt(markup, text);
      const open = start + text.length - this.#finished.characters;
      return Math.max(SHORTEST_PAUSE_MS, 2 * (performance.now() - began), open / CHARACTERS_PER_MS);
    } catch {
      this.#stale = true;
      return PAUSE_AFTER_FAILURE_MS;
    }
  }

  #adopt(markup, text) {
    this.#tail.remove();
    const [finished, open] = markup.children;
    const lines = text.match(LINE)?.slice(0, Number(finished.dataset.lines)) ?? [];
    const { characters, blocks } = this.#finished;
    this.#finished = { characters: characters + lines.join("").length, blocks: blocks + finished.children.length };

    morph(this.element, [...finished.children, ...open.children], blocks);
    this.#covered = characters + text.length;
    clearTimeout(this.#hiding);
    [this.#hiding, this.#isLate] = [null, false];
    this.#showTail();
  }
}
