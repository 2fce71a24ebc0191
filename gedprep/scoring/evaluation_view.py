"""`evaluate`'s result as text."""

from collections.abc import Iterator
from typing import Any

from gedprep.core.printing import counted, printable
from gedprep.scoring.tally import BREAKDOWNS, MEASURES

_HEADINGS = f"{'P':>8}{'R':>8}{'F0.5':>8}{'TP':>9}{'FP':>9}{'FN':>9}"
_IDS_SHOWN = 5


def render(result: dict[str, Any]) -> str:
    """The result as text, with scores in per cent."""
    parts = (_tokens, _spans, _probabilities, _columns, _classes, _recalls, _span_types, _closing)
    return "\n".join(printable(line) for part in parts for line in part(result))


def cautions(result: dict[str, Any]) -> Iterator[str]:
    """What a reader of the scores has to know."""
    if seen := result.get("seen_sentences"):
        yield f"the model trained on the text of {seen:,} of these {result['sentences']:,} sentences, under other ids"
    for reason, found in (result.get("unusable") or {}).items():
        ids = ", ".join(found["ids"][:_IDS_SHOWN]) + ", …" * (found["count"] > _IDS_SHOWN)
        yield f"{found['count']:,} unusable {'answer' if found['count'] == 1 else 'answers'}, {reason}: {ids}"


def _tokens(result: dict[str, Any]) -> Iterator[str]:
    annotators = result["by_annotator"]
    yield f"{'tokens' if result.get('spans') else '':24}{_HEADINGS}"
    yield from _with_interval("all" if len(annotators) == 1 else "mean of annotators", result)
    if len(annotators) > 1:
        yield _score_line("pooled", result["pooled"])
        yield from (_score_line(f"annotator {name}", own) for name, own in annotators.items())
    if whole := result.get("with_lost_errors"):
        yield f"{'with lost errors':32}{100 * whole['recall']:8.2f}{result['tp']:17,}{result['fn'] + whole['lost']:18,}"


def _spans(result: dict[str, Any]) -> Iterator[str]:
    if spans := result.get("spans"):
        yield from ("", "spans")
        yield from _with_interval("correction", spans)
        yield from _with_interval("detection", spans["detection"])


def _probabilities(result: dict[str, Any]) -> Iterator[str]:
    if own := result.get("probabilities"):
        yield ""
        yield f"{'average precision':24}{100 * own['average_precision']:8.2f}"
        yield f"{'best F0.5':24}{100 * own['best_f05']:8.2f}  at threshold {own['best_threshold']}, in hindsight"
        yield f"{'calibration error':24}{100 * own['calibration_error']:8.2f}"


def _columns(result: dict[str, Any]) -> Iterator[str]:
    for column, values in result.get("by", {}).items():
        yield from (
            "",
            f"{'by ' + column:24}{_HEADINGS}{'F0.5 from':>11}{'to':>7}"
            + "  span F0.5" * any(own["spans"] for own in values.values()),
        )
        for value, own in values.items():
            low, high = (f"{100 * side:.2f}" for side in own["intervals"]["f05"]) if own["intervals"] else ("", "")
            spans = f"{100 * own['spans']['f05']:11.2f}" if own["spans"] else ""
            yield f"{_score_line(f'  {value}', own)}{low:>11}{high:>7}{spans}".rstrip()


def _classes(result: dict[str, Any]) -> Iterator[str]:
    if typed := result["multiclass"]:
        yield from ("", f"{typed['classes']} classes")
        yield from (_score_line(name, typed[name]) for name in ("micro", "macro"))
        yield from (_score_line(f"  {name}", own) for name, own in typed["by_class"].items())


def _recalls(result: dict[str, Any]) -> Iterator[str]:
    for breakdown in filter(result.get, BREAKDOWNS):
        yield from ("", f"{'recall ' + breakdown.replace('_', ' '):24}{'R':>8}{'tokens':>9}")
        for name, own in result[breakdown].items():
            yield f"  {name:22}{100 * own['recall']:8.2f}{own['tp'] + own['fn']:9,}"


def _span_types(result: dict[str, Any]) -> Iterator[str]:
    if spans := result.get("spans"):
        yield from ("", f"{'span correction by type':24}{_HEADINGS}")
        yield from (_score_line(f"  {name}", own) for name, own in spans["by_type"].items())


def _closing(result: dict[str, Any]) -> Iterator[str]:
    left_out = f"; {result['unlabelled_tokens']:,} unlabelled tokens left out" if result["unlabelled_tokens"] else ""
    yield from ("", *cautions(result))
    tokens, rows, groups = (counted(result[f"{noun}s"], noun) for noun in ("token", "row", "group"))
    yield f"{tokens} in {rows} and {groups}{left_out}"
    yield result["signature"]


def _with_interval(name: str, scores: dict[str, Any]) -> Iterator[str]:
    yield _score_line(name, scores)
    for side, label in enumerate(("  95% interval from", "  to")) if scores["intervals"] else ():
        yield _score_line(label, {measure: scores["intervals"][measure][side] for measure in MEASURES})


def _score_line(name: str, scores: dict[str, Any]) -> str:
    counts = "".join(f"{scores[count]:9,}" for count in ("tp", "fp", "fn") if count in scores)
    return f"{name:24}" + "".join(f"{100 * scores[measure]:8.2f}" for measure in MEASURES) + counts
