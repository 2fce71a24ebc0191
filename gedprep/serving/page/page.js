"use strict";

const byId = (id) => document.getElementById(id);
const essay = byId("essay"), layer = byId("marked");
const SENTENCE_END = /[.!?\n。！？]/, SENTENCE_START = /(^|\n|[.!?]\s)[^\p{L}\p{N}]*$/u, WORD = /^[\p{L}\p{N}]/u;
const SPACE = /[^\S\r\n]/;

// `marks` are the findings, at their places in `text`. `checked` is the text that the server last read.
let text = "", marks = [], checked = null, isChecking = false;
// The marks of earlier texts, which come back when an edit is undone.
const versions = new Map();

function element(tag, textContent, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent }, properties);
}

function say(message, isProblem = false) {
  // A screen reader would repeat it at each key.
  if (byId("status").textContent !== message) byId("status").textContent = message;
  byId("status").classList.toggle("problem", isProblem);
}

function draw() {
  const content = new DocumentFragment();
  let position = 0;
  for (const mark of marks) {
    const words = text.slice(mark.start, mark.end);
    mark.node = element("mark", words, { tabIndex: 0, role: "button", ariaHasPopup: "dialog", onclick: () => openCard(mark) });
    mark.node.ariaLabel = `${words}: ${mark.outdated ? "changed since the check" : mark.message}`;
    mark.node.className = mark.outdated ? "outdated" : mark.missing ? "missing" : "";
    mark.node.classList.toggle("narrow", words.length < 3);
    content.append(text.slice(position, mark.start), mark.node);
    position = mark.end;
  }
  layer.replaceChildren(content, text.slice(position));
}

// Runs `action`, which draws new marks, and leaves the focus and the scroll position where they were.
function inPlace(action) {
  if (byId("card")?.contains(document.activeElement)) closeCard();
  const { scrollX, scrollY } = window, focused = document.activeElement;
  const start = marks.find((mark) => mark.node === focused)?.start;
  action();
  const near = marks.find((mark) => mark.start >= start) ?? marks.at(-1);
  (focused.isConnected ? focused : near?.node ?? byId("check")).focus({ preventScroll: true });
  scrollTo(scrollX, scrollY);
}

// Only execCommand keeps the browser's undo history. It needs the focus, which must not bring up a phone's keyboard.
function command(name, value) {
  inPlace(() => {
    essay.inputMode = "none";
    essay.focus({ preventScroll: true });
    document.execCommand(name, false, value);
    essay.blur();
    essay.inputMode = "";
  });
}

// The mark's place once the text from `from` to `to` has been replaced by `length` characters.
function moved(mark, from, to, length) {
  const shift = from + length - to;
  const start = mark.start >= to ? mark.start + shift : mark.start <= from ? mark.start : from + length;
  const end = mark.end <= from ? mark.end : mark.end >= to ? mark.end + shift : from;
  return { ...mark, start, end };
}

// A typed edit outdates the marks of its sentence: "was" is no error once "They" has become "He".
function marksAfterTyping(typed) {
  const shorter = Math.min(text.length, typed.length);
  let from = 0, kept = 0;
  // The edit reaches the caret, which tells the two words of "the the" apart.
  while (kept < Math.min(shorter, typed.length - essay.selectionEnd) && text.at(-1 - kept) === typed.at(-1 - kept)) kept++;
  while (from < shorter - kept && text[from] === typed[from]) from++;
  const to = text.length - kept;
  return marks
    .map((mark) => {
      const between = mark.end <= from ? text.slice(mark.end, from) : text.slice(to, mark.start);
      return { ...moved(mark, from, to, typed.length - kept - from), outdated: mark.outdated || !SENTENCE_END.test(between) };
    })
    .filter((mark) => mark.start < mark.end);
}

function followText() {
  marks = versions.get(essay.value) ?? marksAfterTyping(essay.value);
  text = essay.value;
  draw();
  if (isChecking) return;
  if (text === checked) say(`${marks.length || "No"} possible ${marks.length === 1 ? "error" : "errors"}`);
  else say(checked && text ? "The text has changed. Check it again." : "");
}

// As with `check --fix`, a deleted word takes a space with it, and a sentence's first leaves its capital to the next.
function deletion({ start, end, text: words }) {
  const isFirst = SENTENCE_START.test(text.slice(0, start).slice(-8)) && /^\p{Lu}/u.test(words);
  if (SPACE.test(text.charAt(end)) && (WORD.test(words) || !text[start - 1]?.trim())) end++;
  else if (SPACE.test(text.charAt(start - 1)) && !WORD.test(text.charAt(end))) start--;
  return { start, end, capital: isFirst && /\p{Ll}/u.test(text.charAt(end)) ? text[end].toUpperCase()[0] : "" };
}

function apply(chosen, suggestion) {
  const { start, end, capital = "" } = suggestion ? chosen : deletion(chosen);
  const inserted = suggestion + capital, changed = text.slice(0, start) + inserted + text.slice(end + capital.length);
  const applied = { ...chosen, start, end: start + suggestion.length, outdated: true };
  const after = marks.map((mark) => (mark === chosen ? applied : moved(mark, start, end, suggestion.length)));
  for (const mark of after) mark.outdated ||= changed.slice(mark.start, mark.end) !== mark.text;
  versions.set(text, marks).set(changed, after);
  essay.setSelectionRange(start, end + capital.length);
  command(inserted ? "insertText" : "delete", inserted);
  applied.node.focus({ preventScroll: true });
  say(suggestion ? `Changed to “${suggestion}”.` : `Deleted “${chosen.text}”.`);
}

function undo() {
  const before = text;
  command("undo");
  say(text === before ? "There is nothing to undo." : "Undone.");
}

function openCard(mark) {
  byId("card")?.remove();
  const isIntact = text.slice(mark.start, mark.end) === mark.text;
  const likely = mark.type === "SPACING" ? "" : ` (${Math.round(100 * mark.probability)}% likely)`;
  const notes = [];
  if (mark.outdated) notes.push("The text has changed here. Check it again.");
  if (isIntact) notes.push(`${mark.outdated ? "Before the change: " : ""}${mark.message}${likely}.`);
  const card = element("div", "", { id: "card", role: "dialog", dir: "ltr", ariaLabel: notes.join(" ") });
  card.append(...notes.map((note) => element("p", note)));
  for (const suggestion of isIntact ? mark.suggestions : []) {
    const onclick = () => apply(mark, suggestion);
    card.append(element("button", suggestion || `Delete “${mark.text}”`, { className: "primary", dir: "auto", onclick }));
  }
  const edit = () => {
    essay.setSelectionRange(mark.start, mark.end);
    essay.focus({ preventScroll: true });
  };
  card.append(element("button", "Edit", { onclick: edit }), element("button", "Close", { onclick: closeCard }));
  // Here, Tab leads from it to the next mark.
  mark.node.after(card);
  placeCard();
  card.querySelector("button").focus({ preventScroll: true });
}

// Under its mark, or over it if there is room only there.
function placeCard() {
  const card = byId("card");
  if (!card) return;
  const box = card.previousSibling.getBoundingClientRect(), frame = layer.getBoundingClientRect();
  const height = card.offsetHeight + 6, isOver = box.bottom + height > byId("bar").offsetTop && box.top > height;
  card.style.top = `${(isOver ? box.top - height : box.bottom + 6) - frame.top}px`;
  card.style.left = `${Math.max(0, Math.min(box.left - frame.left, frame.width - card.offsetWidth))}px`;
}

function closeCard() {
  // The mark's getting the focus removes the card.
  byId("card")?.previousSibling.focus({ preventScroll: true });
}

async function findingsIn(sent) {
  // The server counts characters, where a JavaScript string counts UTF-16 units.
  const offsets = [0];
  for (const character of sent) offsets.push(offsets.at(-1) + character.length);
  const size = offsets.length - 1, limit = Number(essay.dataset.limit), seconds = 30 + Math.floor(size / 500);
  if (!sent.trim()) throw Error("there is no text");
  if (size > limit) throw Error(`the text has ${size.toLocaleString("en")} characters, where the limit is ${limit.toLocaleString("en")}`);
  const body = JSON.stringify({ text: sent, lang: byId("lang").value }), signal = AbortSignal.timeout(1000 * seconds);
  const response = await fetch("check", { method: "POST", headers: { "Content-Type": "application/json" }, body, signal }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (answer?.findings) return answer.findings.map((each) => ({ ...each, start: offsets[each.start], end: offsets[each.end] }));
  if (signal.aborted) throw Error(`the server has not answered in ${seconds} seconds. Try again`);
  if (!response) throw Error("the server cannot be reached. Try again");
  throw Error(answer?.error ?? `the server's answer cannot be read (status ${response.status})`);
}

async function check() {
  if (isChecking) return;
  const sent = text;
  byId("check").ariaDisabled = isChecking = true;
  say("Checking…");
  const findings = await findingsIn(sent).catch((error) => say(`Not checked: ${error.message}.`, true));
  byId("check").ariaDisabled = isChecking = false;
  if (!findings) return;
  inPlace(() => {
    versions.clear();
    versions.set((text = checked = sent), (marks = findings));
    // The learner may have typed on.
    followText();
  });
}

byId("check").addEventListener("click", check);
byId("undo").addEventListener("click", undo);
addEventListener("resize", placeCard);
for (const type of ["focusin", "pointerdown"]) {
  addEventListener(type, ({ target }) => target.closest?.("#card") || byId("card")?.remove());
}
addEventListener("keydown", (event) => {
  const { key, target } = event, withControl = event.ctrlKey || event.metaKey;
  if (withControl && key === "Enter") check();
  else if (withControl && key === "z" && !event.shiftKey && target !== essay) undo();
  else if (target.matches("mark") && (key === "Enter" || key === " ")) target.click();
  else if (key === "Escape" && byId("card")) closeCard();
  else return;
  event.preventDefault();
});

// Not localStorage, from which the next user of a shared computer would get the essay. A browser may refuse either.
essay.addEventListener("input", () => {
  followText();
  try {
    sessionStorage.essay = text;
  } catch {
    say("This browser cannot keep the text, so a reload will lose it.", true);
  }
});
try {
  essay.value ||= sessionStorage.essay ?? "";
} catch {
  // Then nothing was kept.
}
followText();
