// The worker's page. Text from the manifest or a worker only ever reaches it as text nodes and field values.
import { carried } from "./carrying.js";
import { marked } from "./changes.js";
import { Drafts } from "./drafts.js";
import * as player from "./player.js";
import { address, post, worker } from "./requests.js";

// The next item can be there before the second half of a double tap, which must not save or skip it unseen.
const SETTLING_MS = 1000;

const $ = (id) => document.getElementById(id);
const form = $("item"), transcript = $("transcript"), corrected = $("corrected"), accepted = $("accepted");
const drafts = new Drafts(worker);
const words = (text) => text.trim().split(/\s+/).join(" ");
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

let step; // the server's latest answer
let base, edited; // the two boxes as they stood when the second was last typed in
let settling = null; // a timer, while Save and Skip do nothing

function settle(waiting) {
  clearTimeout(settling);
  settling = waiting ? setTimeout(settle, SETTLING_MS, false) : null;
  for (const id of ["submit", "skip"]) $(id).setAttribute("aria-disabled", waiting);
}

function show(view) {
  for (const id of ["item", "finished", "no_work", "trouble"]) $(id).hidden = id !== view;
  $(view).querySelector("h1").focus();
  scrollTo(0, 0);
  fitBoxes();
}

async function advance(anotherUnit = false) {
  const isFirst = !step;
  player.pause();
  try {
    step = await post("next", { another_unit: anotherUnit, drafts: drafts.typedItems() });
  } catch {
    return show("trouble");
  }
  const codes = step.codes ?? [];
  $("codes").replaceChildren(...codes.map((code) => element("li", code)));
  $("earlier").hidden = codes.length <= (step.state === "finished" ? 1 : 0);
  $("withdrawn").hidden = !step.withdrawn;
  if (step.state === "item") fillItem();
  if (step.state === "finished") fillEnd();
  settle(!isFirst);
  show(step.state);
}

function fillEnd() {
  const saved = `You saved ${step.done} ${step.done === 1 ? "item" : "items"}`;
  $("tally").textContent = step.done < step.size ? `${saved}, and there are no more for you.` : `${saved}.`;
  $("code").value = step.code;
  Object.assign($("return"), { href: step.url ?? "", hidden: !step.url });
  $("more").hidden = !step.more;
}

function fillItem() {
  form.classList.toggle("is-written", !step.audio);
  $("position").textContent = `Item ${step.done + 1} of ${step.size}`;
  Object.assign($("progress"), { max: step.size, value: step.done });
  $("source").textContent = step.source;
  $("prompt").textContent = step.prompt;
  Object.assign($("prompt-box"), { hidden: !step.prompt, open: false });
  $("problem").textContent = "";
  $("skips-left").textContent = `(${step.skips_left} left)`;
  $("skip").disabled = !step.skips_left;
  offerToMoveOn(false);

  const draft = { transcript: step.source, base: step.source, edited: step.source, ...drafts.of(step.item) };
  player.load(step.audio && address(`audio/${step.item}`), draft);
  ({ base, edited } = draft);
  transcript.value = draft.transcript;
  accepted.checked = Boolean(draft.accepted);
  transcript.style.height = corrected.style.height = "";
  followTranscript();
  drawChanges();
}

function offerToMoveOn(closed) {
  $("move-on").hidden = !closed;
  $("submit").hidden = $("skip").hidden = closed;
}

function followTranscript() {
  const { text, unsure } = carried(base, transcript.value, edited);
  corrected.value = text;
  $("clash").hidden = !unsure;
  accepted.disabled = words(transcript.value) !== words(step.source);
  if (accepted.disabled) accepted.checked = false;
}

function drawChanges() {
  for (const [target, before, after] of [
    [$("transcript-changes"), step.source, transcript.value],
    [$("corrected-changes"), transcript.value, corrected.value],
  ]) {
    target.parentElement.hidden = words(before) === words(after);
    target.replaceChildren(...marked(before, after).map(([tag, text]) => (tag ? element(tag, text) : text)));
  }
}

function fitBoxes() {
  for (const box of [transcript, corrected, $("code")]) {
    if (box.scrollHeight > box.clientHeight) box.style.height = `${box.scrollHeight + 2}px`;
  }
}

function typed({ target }) {
  if (![transcript, corrected, accepted].includes(target)) return;
  if ($("move-on").hidden) $("problem").textContent = "";
  if (target === transcript) followTranscript();
  if (target === corrected) {
    [base, edited] = [transcript.value, corrected.value];
    $("clash").hidden = true;
  }
  settle(false);
  drawChanges();
  fitBoxes();
  drafts.update(step.item, { transcript: transcript.value, accepted: accepted.checked, base, edited });
}

function complain(message, field) {
  $("problem").textContent = message;
  field?.focus({ preventScroll: true });
  $("problem").scrollIntoView({ block: "nearest" });
}

function save() {
  const empty = [transcript, corrected].find((box) => !box.value.trim());
  if (empty) return complain("A box is empty. If there is nothing to write, skip this item or write <unclear>.", empty);
  if (step.audio && !accepted.disabled && !accepted.checked) {
    return complain("Correct the transcript in box 1, or tick “No correction needed”.", accepted);
  }
  // From box 1, Ctrl+Enter could pass a request that is off the screen.
  if (!$("clash").hidden && $("clash").getBoundingClientRect().top > innerHeight) {
    settle(true);
    return complain("Not saved yet. Check box 2, then save again.", corrected);
  }
  send("submit", { transcript: transcript.value, corrected: corrected.value, ...player.listening() });
}

async function send(action, body) {
  if (form.getAttribute("aria-busy") === "true") return;
  form.setAttribute("aria-busy", "true");
  transcript.readOnly = corrected.readOnly = true;
  player.pause();
  try {
    await post(action, { item: step.item, ...body });
    await leaveItem();
  } catch (error) {
    offerToMoveOn(error.reason === "closed");
    complain(error.message, error.reason === "closed" ? $("move-on") : null);
  } finally {
    form.setAttribute("aria-busy", "false");
    transcript.readOnly = corrected.readOnly = false;
  }
}

async function leaveItem() {
  player.load(null, {});
  drafts.remove(step.item);
  await advance();
}

function start() {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!settling) save();
  });
  form.addEventListener("input", typed);
  // The second half of a double tap lands on whatever the next view has in that place.
  document.addEventListener("click", (event) => {
    if (!settling || event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
  document.addEventListener("keydown", (event) => {
    if (form.hidden || event.repeat || event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      form.requestSubmit();
    } else if (event.key === "Escape" && step.audio) {
      player.toggle();
    }
  });
  player.onProgress((heard) => drafts.update(step.item, heard));
  addEventListener("resize", fitBoxes);
  $("skip").addEventListener("click", () => settling || send("skip", {}));
  $("move-on").addEventListener("click", leaveItem);
  $("more").addEventListener("click", () => advance(true));
  $("retry").addEventListener("click", () => advance());
  $("code").addEventListener("focus", () => $("code").select());
  advance();
}

if (worker) start();
