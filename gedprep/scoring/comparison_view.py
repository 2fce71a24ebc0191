"""`compare`'s result as text, Markdown and LaTeX."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from gedprep.core.printing import printable
from gedprep.core.text_tables import latex_table, markdown_table, plain_table
from gedprep.scoring.counts import MEASURES
from gedprep.scoring.evaluation_view import cautions

_TYPES_SHOWN, _WIDTH = 8, 100


class _Table(NamedTuple):
    title: str
    cells: list[list[str]]


def render(result: dict[str, Any]) -> str:
    """The result as text, with scores in per cent."""
    blocks = [f"{textwrap.fill(printable(title), _WIDTH)}\n{plain_table(cells)}" for title, cells in _tables(result)]
    blocks += ["\n".join(map(printable, lines)) for lines in _disagreements(result)]
    signatures = (f"{name}: {own['signature']}" for name, own in result["systems"].items())
    return "\n\n".join([*blocks, "\n".join(map(printable, signatures))])


def as_markdown(result: dict[str, Any]) -> str:
    return "\n".join(markdown_table(*table, text_columns=1) for table in _tables(result))


def as_latex(result: dict[str, Any]) -> str:
    return "\n".join(latex_table(*table, text_columns=1) for table in _tables(result))


def _tables(result: dict[str, Any]) -> Iterator[_Table]:
    systems, differences = result["systems"], result["differences"]
    first = next(iter(systems))
    groups = systems[first]["groups"]
    method = (
        f"Differences in F0.5 from {first}, with 95% intervals. p is from a paired permutation test over {groups:,} "
        "groups, with Holm's correction."
        if groups > 1
        else "With only one group there is no interval or test; choose smaller groups with --group."
    )
    notes = "".join(f" {name}: {note}." for name, own in systems.items() for note in cautions(own))
    yield _Table(f"Token detection. {method}{notes}", _scores(systems, differences))
    if spans := {name: own["spans"] for name, own in systems.items() if own["spans"]}:
        yield _Table("Span correction.", _scores(spans, {name: own["spans"] for name, own in differences.items()}))
    for name, own in differences.items():
        yield _Table(f"Tokens marked by {first} and {name}, and what each kind adds to F0.5.", _types(first, name, own))


def _scores(systems: dict[str, Any], differences: dict[str, Any]) -> list[list[str]]:
    cells = [["system", "P", "R", "F0.5", "difference", "from", "to", "p"]]
    for name, own in systems.items():
        row = [name, *(f"{100 * own[measure]:.2f}" for measure in MEASURES)]
        if found := differences.get(name):
            row.append(_signed(found["f05"]))
            if found["intervals"]:
                p = found["p_adjusted"]
                row += [*map(_signed, found["intervals"]["f05"]), f"{p:.3f}" if p >= 0.0005 else "<0.001"]
        cells.append(row + [""] * (len(cells[0]) - len(row)))
    return cells


def _types(first: str, other: str, difference: dict[str, Any]) -> list[list[str]]:
    types = list(difference["by_type"].items())
    shown, rest = types[:_TYPES_SHOWN], [own for _, own in types[_TYPES_SHOWN:]]
    if rest:
        shown.append(("other types", {key: sum(own[key] for own in rest) for key in rest[0]}))
    cells = [["type", "errors", first, other, "F0.5"]]
    for name, own in [*shown, ("false alarms", difference["false_alarms"])]:
        errors = f"{own['tokens']:,}" if "tokens" in own else ""
        cells.append([name, errors, f"{own['first']:,}", f"{own['other']:,}", _signed(own["f05"])])
    return cells


def _disagreements(result: dict[str, Any]) -> Iterator[list[str]]:
    first = next(iter(result["systems"]))
    for name, difference in result["differences"].items():
        found = difference["disagreements"]
        lines = [
            f"{name} and {first} disagree on {found['sentences']:,} sentences: {name} gets more tokens right in "
            f"{found['better']:,}, and fewer in {found['worse']:,}."
        ]
        width = max(map(len, ("gold", first, name)))
        for side, examples in found["examples"].items():
            for example in examples:
                lines.append(f"  {example['id']} ({name} is {side})")
                for label, key in (("gold", "labels"), (first, "first"), (name, "other")):
                    tokens = zip(example["tokens"], example[key], strict=True)
                    lines.append(
                        f"    {label:{width}}  {' '.join(f'[{own}]' if mark else own for own, mark in tokens)}"
                    )
        yield lines


def _signed(score: float) -> str:
    return f"{100 * score:+z.2f}"
