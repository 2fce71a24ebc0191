// A row's words over its F0 and energy, drawn when asked for.

const PIXELS_PER_S = 150, LETTER_PX = 8, LINE_PX = 16, WORD_LINES = 3;
const LEFT = 76, TOP = WORD_LINES * LINE_PX + 6, PANEL = 70, PANEL_GAP = 12, BOTTOM = TOP + 2 * PANEL + PANEL_GAP;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function drawnCurves({ start, end, f0, energy, words, gaps }) {
  const x = (time) => LEFT + (time - start) * PIXELS_PER_S;
  const svg = shape("svg", { width: x(end) + 40, height: BOTTOM + 20, role: "img", "aria-label": "Words over F0 and energy" });
  const labels = [];
  for (const [text, from, to, incorrect] of words) {
    const kind = incorrect ? "wrong" : "word";
    svg.append(shape("rect", { class: kind, x: x(from), y: TOP, width: Math.max(x(to) - x(from) - 1, 1), height: BOTTOM - TOP }));
    labels.push([x((from + to) / 2), text, kind]);
  }
  for (const [text, time] of gaps) {
    svg.append(shape("line", { class: "gap", x1: x(time), x2: x(time), y1: TOP, y2: BOTTOM }));
    labels.push([x(time), `[${text || "…"}]`, "gap"]);
  }
  // A word that would run into the one before goes up a line.
  const freeFrom = Array(WORD_LINES).fill(-Infinity);
  for (const [middle, text, kind] of labels.sort((a, b) => a[0] - b[0])) {
    const half = ((text.length + 0.5) * LETTER_PX) / 2;
    const line = Math.max(freeFrom.findIndex((free) => free <= middle - half), 0);
    freeFrom[line] = middle + half;
    svg.append(shape("text", { class: kind, x: middle, y: TOP - 5 - line * LINE_PX, "text-anchor": "middle" }, text));
  }
  for (let second = Math.ceil(start); second <= end; second++) {
    svg.append(shape("text", { x: x(second), y: BOTTOM + 15, "text-anchor": "middle" }, `${second} s`));
  }
  svg.append(...panel(f0, "F0", "Hz", TOP, x), ...panel(energy, "energy", "dB", TOP + PANEL + PANEL_GAP, x));
  return svg;
}

function panel({ from, step, values }, name, unit, top, x) {
  const measured = values.filter((value) => value !== null).sort((a, b) => a - b);
  const low = measured[0], high = measured.at(-1);
  const y = (value) => top + PANEL - (PANEL * (value - low)) / (high - low || 1);
  const path = values.map((value, n) => (value === null ? "" : `${(values[n - 1] ?? null) === null ? "M" : "L"}${x(from + n * step)} ${y(value)}`));
  const text = (words, down) => shape("text", { x: LEFT - 8, y: top + down, "text-anchor": "end" }, words);
  const range = measured.length ? [text(`${high} ${unit}`, 10), text(`${low} ${unit}`, PANEL)] : [];
  return [shape("path", { class: name, d: path.join("") }), text(name, PANEL / 2 + 5), ...range];
}
