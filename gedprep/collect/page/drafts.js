// Unsaved work by item. The browser's copy outlasts the tab, and the tab's own copy keeps a reload from bringing in
// what was typed in another tab. Some browsers forbid storage, and the page then works without drafts.

const STORAGES = ["localStorage", "sessionStorage"];

export class Drafts {
  #key;

  constructor(worker) {
    this.#key = `drafts ${location.pathname} ${worker}`;
  }

  of(item) {
    return Object.assign({}, ...STORAGES.map((storage) => this.#read(storage)[item]));
  }

  // The items with typed text, as against those that were only listened to.
  typedItems() {
    const drafts = STORAGES.flatMap((storage) => Object.entries(this.#read(storage)));
    return drafts.filter(([, draft]) => "edited" in draft).map(([item]) => Number(item));
  }

  // Other fields stay, so that listening in one tab does not undo typing in another.
  update(item, fields) {
    this.#change(item, (draft) => ({ ...draft, ...fields }));
  }

  remove(item) {
    this.#change(item, () => undefined);
  }

  #read(storage) {
    try {
      return JSON.parse(window[storage].getItem(this.#key)) ?? {};
    } catch {
      return {};
    }
  }

  #change(item, changed) {
    for (const storage of STORAGES) {
      const drafts = this.#read(storage);
      try {
        window[storage].setItem(this.#key, JSON.stringify({ ...drafts, [item]: changed(drafts[item]) }));
      } catch {}
    }
  }
}
