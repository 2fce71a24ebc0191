// The worker's page. Text from the manifest or a worker only ever reaches it as text nodes and field values.
import { combined, marked } from "./changes.js";

const RETRY_DELAYS_MS = [500, 1000, 2000, 4000];
const TIMEOUT_MS = 30_000;
const REWIND_S = 1;

const $ = (id) => document.getElementById(id);
const worker = document.querySelector("main").dataset.worker;
const query = `?worker=${encodeURIComponent(worker)}`;
const form = $("item"), audio = $("audio"), transcript = $("transcript"), corrected = $("corrected");
const words = (text) => text.trim().split(/\s+/).join(" ");

let step; // the server's latest answer
// `base` and `edited` are the two boxes as they stood when the second was last typed in.
// `heard` lists the [start, end] stretches played before the last reload.
let draft;

class Refusal extends Error {}

// Every request may be repeated safely, so one that gets no answer is sent again.
async function post(action, body) {
  for (const delay of [...RETRY_DELAYS_MS, null]) {
    try {
      const response = await fetch(action + query, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (response.ok) return await response.json();
      if (response.status < 500) {
        const answer = await response.json().catch(() => ({}));
        throw new Refusal(answer.error ?? "The study did not accept this. Reload the page.");
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
  }
  throw new Error("Not saved: the study cannot be reached. Your text is still here, so please try again.");
}

function show(view) {
  for (const id of ["item", "finished", "no_work", "trouble"]) $(id).hidden = id !== view;
  $(view).querySelector("h1").focus();
  scrollTo(0, 0);
}

async function advance(anotherUnit = false) {
  audio.pause();
  try {
    step = await post("next", { another_unit: anotherUnit });
  } catch {
    return show("trouble");
  }
  if (step.state === "item") return showItem();
  if (step.state === "finished") {
    const saved = `You saved ${step.done} ${step.done === 1 ? "item" : "items"}`;
    $("tally").textContent = step.done < step.size ? `${saved}, and there are no more for you.` : `${saved}.`;
    $("code").value = step.code;
    $("more").hidden = !step.more;
  }
  show(step.state);
}

function showItem() {
  form.classList.toggle("is-written", !step.audio);
  $("position").textContent = `Item ${step.done + 1} of ${step.size}`;
  Object.assign($("progress"), { max: step.size, value: step.done });
  $("source").textContent = step.source;
  $("prompt").textContent = step.prompt;
  Object.assign($("prompt-box"), { hidden: !step.prompt, open: false });
  $("problem").textContent = "";
  $("audio-problem").hidden = true;
  if (step.audio) audio.src = `audio/${step.item}${query}`;
  else audio.removeAttribute("src");
  audio.load();

  const { source } = step;
  draft = savedDraft() ?? { transcript: source, base: source, edited: source, accepted: false, heard: [], length: 0 };
  transcript.value = draft.transcript;
  $("accepted").checked = draft.accepted;
  show("item");
  followTranscript();
}

// A correction of the transcript that missed the second box would be labelled as the speaker's error.
function followTranscript() {
  const { text, clash } = combined(draft.base, transcript.value, draft.edited);
  corrected.value = text;
  $("clash").hidden = !clash;
  refresh();
}

function refresh() {
  $("accepted").disabled = words(transcript.value) !== words(step.source);
  if ($("accepted").disabled) $("accepted").checked = false;
  drawChanges($("transcript-changes"), step.source, transcript.value);
  drawChanges($("corrected-changes"), transcript.value, corrected.value);
  fitBoxes();
  saveDraft();
}

function drawChanges(target, before, after) {
  target.parentElement.hidden = words(before) === words(after);
  target.replaceChildren(
    ...marked(before, after).map(([tag, text]) =>
      tag ? Object.assign(document.createElement(tag), { textContent: text }) : text,
    ),
  );
}

function fitBoxes() {
  for (const box of [transcript, corrected]) {
    if (box.scrollHeight > box.clientHeight) box.style.height = `${box.scrollHeight + 2}px`;
  }
}

// Some browsers forbid storage. The page then works without drafts.
const draftKey = `draft ${location.pathname} ${worker}`;

function savedDraft() {
  try {
    const saved = JSON.parse(sessionStorage.getItem(draftKey));
    return saved?.item === step.item ? saved : null;
  } catch {
    return null;
  }
}

function saveDraft() {
  const now = { item: step.item, transcript: transcript.value, accepted: $("accepted").checked, heard: stretchesHeard() };
  try {
    sessionStorage.setItem(draftKey, JSON.stringify({ ...draft, ...now }));
  } catch {}
}

function stretchesHeard() {
  const { played } = audio;
  const stretches = Array.from({ length: played.length }, (_, index) => [played.start(index), played.end(index)]);
  const joined = [];
  for (const [start, end] of [...draft.heard, ...stretches].sort((x, y) => x[0] - y[0])) {
    if (joined.length && start <= joined.at(-1)[1]) joined.at(-1)[1] = Math.max(joined.at(-1)[1], end);
    else joined.push([start, end]);
  }
  return joined;
}

function listening() {
  const seconds = stretchesHeard().reduce((sum, [start, end]) => sum + end - start, 0);
  return { played: seconds > 0, heard: draft.length ? Math.min(seconds / draft.length, 1) : 0 };
}

function complain(message, field) {
  $("problem").textContent = message;
  field?.focus({ preventScroll: true });
  $("problem").scrollIntoView({ block: "nearest" });
}

async function send(action, body) {
  if (form.getAttribute("aria-busy") === "true") return;
  form.setAttribute("aria-busy", "true");
  transcript.readOnly = corrected.readOnly = true;
  try {
    await post(action, { item: step.item, ...body });
    transcript.style.height = corrected.style.height = "";
    await advance();
  } catch (error) {
    complain(error.message);
  } finally {
    form.setAttribute("aria-busy", "false");
    transcript.readOnly = corrected.readOnly = false;
  }
}

function start() {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const empty = [transcript, corrected].find((box) => !box.value.trim());
    if (empty) return complain("A box is empty. If there is nothing to write, skip this item.", empty);
    if (step.audio && !$("accepted").disabled && !$("accepted").checked) {
      return complain("Correct the transcript in box 1, or tick “No correction needed”.", $("accepted"));
    }
    send("submit", { transcript: transcript.value, corrected: corrected.value, ...listening() });
  });
  form.addEventListener("input", ({ target }) => {
    $("problem").textContent = "";
    if (target === transcript) return followTranscript();
    if (target === corrected) {
      Object.assign(draft, { base: transcript.value, edited: corrected.value });
      $("clash").hidden = true;
    }
    refresh();
  });
  document.addEventListener("keydown", (event) => {
    if (form.hidden || event.repeat || event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      form.requestSubmit();
    } else if (event.key === "Escape" && step.audio) {
      if (!audio.paused) return audio.pause();
      audio.currentTime = audio.ended ? 0 : Math.max(audio.currentTime - REWIND_S, 0);
      audio.play().catch(() => {}); // a failure raises the player's own error event
    }
  });
  audio.addEventListener("durationchange", () => Number.isFinite(audio.duration) && (draft.length = audio.duration));
  audio.addEventListener("timeupdate", () => form.hidden || saveDraft());
  audio.addEventListener("error", () => ($("audio-problem").hidden = false));
  addEventListener("resize", fitBoxes);
  $("skip").addEventListener("click", () => send("skip", {}));
  $("more").addEventListener("click", () => advance(true));
  $("retry").addEventListener("click", () => advance());
  $("code").addEventListener("focus", () => $("code").select());
  advance();
}

if (worker) start();
