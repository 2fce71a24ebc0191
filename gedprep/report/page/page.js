"use strict";

// The picture and its download are the same bytes, so the file holds them once.
for (const link of document.querySelectorAll("a.svg")) {
  link.href = link.closest("figure").querySelector("img").src;
}

const folded = (text) => text.normalize("NFC").toLowerCase().replaceAll("’", "'");
// Tokens stand apart on the page, and people type "don't" for "do n't".
const joined = (text) => text.replace(/\s+(?=n't|['.,;:!?])/g, "").replace(/\s+/g, " ");

for (const bar of document.querySelectorAll(".search")) {
  const box = bar.querySelector("input[type=search]");
  const rows = [...bar.parentElement.querySelectorAll("li")].map((element) => ({
    element,
    text: joined(folded(element.textContent)),
    marks: new Set([...element.querySelectorAll("mark")].map((mark) => mark.dataset.mark)),
  }));
  const update = () => {
    const phrase = joined(folded(box.value)).trim();
    const marks = [...bar.querySelectorAll(":checked")].map((choice) => choice.value);
    let shown = 0;
    for (const row of rows) {
      const matches = row.text.includes(phrase) && (!marks.length || marks.some((mark) => row.marks.has(mark)));
      row.element.hidden = !matches;
      shown += matches;
    }
    bar.querySelector("output").value = `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  };
  bar.addEventListener("input", update);
  update();
}
