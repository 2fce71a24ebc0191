// Carries a fix of the transcript into a correction that was typed before it. A fix that missed the correction would
// be labelled as the speaker's error, and so would one that landed in the wrong place. So only a certain one is
// carried: the words on both sides of it stand together in the correction too, and in only one place.
import { changesBetween } from "./changes.js";

const MARKS = `.,!?;:…"“”()¿¡。、，！？；：`;
// In these scripts, each character counts as a word.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
const WORD = new RegExp(`[${UNSPACED}]\\p{M}*|[^\\s${MARKS}${UNSPACED}]+`, "gu");
const MARK = new RegExp(`[${MARKS}]`, "gu");
const CLOSING = /^[\s.!?…。！？]*$/u;
const SENTENCE_END = /[.!?…]\s*$/u;
// Where one word on each side fits several places, up to this many are compared.
const WIDEST_CONTEXT = 4;

const marksOf = (text) => (text.match(MARK) ?? []).join("");
const countIn = (list, item) => list.filter((own) => own === item).length;
const capitalised = (text) => text.replace(/^./u, (letter) => letter.toUpperCase());

// A text's words, between two empty ones that stand for its start and its end.
class Words {
  constructor(text) {
    const found = [...text.matchAll(WORD)].map((match) => [match.index, match.index + match[0].length]);
    this.text = text;
    this.spans = [[0, 0], ...found, [text.length, text.length]];
    this.words = this.spans.map((span) => text.slice(...span));
    this.keys = this.words.map((word) => word.normalize().toLowerCase().replaceAll("’", "'"));
  }

  // Where the words from `start` to `end` stand: alone, and with the spaces and marks on both sides.
  inner = (start, end) => [this.spans[start][0], this.spans[end - 1][1]];
  outer = (start, end) => [this.spans[start - 1][1], this.spans[end][0]];
  count = (key) => countIn(this.keys, key);
  places = (keys) => [...this.keys.keys()].filter((at) => keys.every((key, n) => this.keys[at + n] === key));

  // Each punctuation mark with the word before it, so that one which has moved is another.
  marks() {
    const after = (at) => this.text.slice(...this.outer(at + 1, at + 1)).match(MARK) ?? [];
    return this.keys.slice(0, -1).flatMap((key, at) => after(at).map((mark) => key + mark));
  }

  // Where these words start in `other`, if they and their neighbours single out one place in both texts.
  placeIn(other, start, end) {
    for (let width = 1; width <= WIDEST_CONTEXT; width++) {
      const first = Math.max(start - width, 0), context = this.keys.slice(first, end + width);
      const places = other.places(context);
      if (places.length === 1 && this.places(context).length === 1) return places[0] + start - first;
    }
    return null;
  }
}

// `base` is the transcript from which `correction` was made. `unsure` says that a fix was left out.
export function carried(base, transcript, correction) {
  if (correction === base) return { text: transcript, unsure: false };
  const [old, fixed, edited] = [base, transcript, correction].map((text) => new Words(text));
  const fixes = changesBetween(old.words, fixed.words).filter((fix) => !isMade(fix, old, fixed, edited));
  const splices = fixes.map((fix) => spliceFor(fix, old, fixed, edited)).filter(Boolean);
  let text = "", position = 0, unsure = splices.length < fixes.length;
  for (const [start, end, words] of splices.sort((x, y) => x[0] - y[0])) {
    if (start < position) return { text: correction, unsure: true };
    text += correction.slice(position, start) + words;
    position = end;
  }
  text += correction.slice(position);
  unsure ||= ![marksOf(base), marksOf(text)].includes(marksOf(transcript));
  unsure ||= !marksInPlace(old.marks(), fixed.marks(), new Words(text).marks());
  return { text, unsure };
}

// Whether each mark that the fix added or removed stands as often in the result as in the transcript.
function marksInPlace(old, fixed, result) {
  const agrees = (mark) => [old, result].some((marks) => countIn(marks, mark) === countIn(fixed, mark));
  return [...new Set([...old, ...fixed])].every(agrees);
}

// Whether the worker made this fix in the correction themselves.
function isMade({ start, end, from, to }, old, fixed, edited) {
  const at = fixed.placeIn(edited, from, to);
  const alike = (word, n) => [word, capitalised(word)].includes(edited.words[at + n]);
  const gone = (key) => edited.count(key) <= fixed.count(key);
  return at !== null && fixed.words.slice(from, to).every(alike) && old.keys.slice(start, end).every(gone);
}

// The [start, end, text] that makes the fix in the correction, or null.
function spliceFor({ start, end, from, to }, old, fixed, edited) {
  const at = old.placeIn(edited, start, end), until = at + end - start;
  // The worker may have added the same word elsewhere.
  const involved = [...old.keys.slice(start, end), ...fixed.keys.slice(from, to)];
  if (at === null || involved.some((key) => edited.count(key) > old.count(key))) return null;

  if (start < end && from < to) {
    const span = edited.inner(at, until), present = edited.text.slice(...span);
    const before = old.text.slice(...old.inner(start, end)), after = fixed.text.slice(...fixed.inner(from, to));
    const opensSentence = at === 1 || SENTENCE_END.test(edited.text.slice(0, span[0]));
    if (present === before) return [...span, after];
    return opensSentence && present === capitalised(before) ? [...span, capitalised(after)] : null;
  }

  // Words added or removed at the start would leave a capital on the wrong one.
  if (start === 1 && edited.words[until] !== old.words[end]) return null;
  const span = edited.outer(at, until), present = edited.text.slice(...span);
  const before = old.text.slice(...old.outer(start, end)), after = fixed.text.slice(...fixed.outer(from, to));
  if (present === before) return [...span, after];
  const closing = present.slice(before.trimEnd().length);
  if (end < old.words.length - 1 || !present.startsWith(before.trimEnd()) || !CLOSING.test(closing)) return null;
  return [...span, after.trimEnd() + (SENTENCE_END.test(after) ? "" : closing)];
}
