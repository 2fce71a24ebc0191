// Unsaved work by item, kept in the browser so that it outlasts the tab. Some browsers forbid storage, and the page
// then works without drafts.

export class Drafts {
  #key;

  constructor(worker) {
    this.#key = `drafts ${location.pathname} ${worker}`;
  }

  of(item) {
    return this.#read()[item] ?? {};
  }

  // The items with typed text, as against those that were only listened to.
  typedItems() {
    return Object.entries(this.#read()).filter(([, draft]) => "edited" in draft).map(([item]) => Number(item));
  }

  // Other fields stay, so that listening in one tab does not undo typing in another.
  update(item, fields) {
    this.#write({ ...this.#read(), [item]: { ...this.of(item), ...fields } });
  }

  remove(item) {
    this.#write({ ...this.#read(), [item]: undefined });
  }

  #read() {
    try {
      return JSON.parse(localStorage.getItem(this.#key)) ?? {};
    } catch {
      return {};
    }
  }

  #write(drafts) {
    try {
      localStorage.setItem(this.#key, JSON.stringify(drafts));
    } catch {}
  }
}
