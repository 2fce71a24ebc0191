// Harper's side of checkers.py: node harper.mjs FOLDER, with a JSON list of texts on standard input.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const STYLE = ["Style", "Readability", "Enhancement"];
const load = (name) => import(pathToFileURL(resolve(process.argv[2], "node_modules/harper.js/dist", name)));
const { Dialect, LocalLinter, SuggestionKind } = await load("index.js");
// The annotators write British English, and Harper scores higher with it.
const linter = new LocalLinter({ binary: (await load("binary.js")).binary, dialect: Dialect.British });
const lint = (text) => linter.lint(text, { language: "plaintext" });

function mark(text, found) {
  // Harper counts UTF-16 units.
  const characters = (units) => Array.from(text.slice(0, units)).length;
  const kept = (suggestion) => (suggestion.kind() === SuggestionKind.InsertAfter ? found.get_problem_text() : "");
  const suggestions = found.suggestions().map((suggestion) => kept(suggestion) + suggestion.get_replacement_text());
  return [characters(found.span().start), characters(found.span().end), suggestions];
}

await lint("A text.");
const results = [];
for (const text of JSON.parse(readFileSync(0, "utf8"))) {
  const started = performance.now(), lints = await lint(text), seconds = (performance.now() - started) / 1000;
  results.push([lints.filter((found) => !STYLE.includes(found.lint_kind())).map((found) => mark(text, found)), seconds]);
}
console.log(JSON.stringify(results));
