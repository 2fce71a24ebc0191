"""Results so odd that the file was probably misread."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from gedprep.labelling.options import Origin
from gedprep.table import Row
from gedprep.text.scripts import is_unsegmented

_SAMPLED_ROWS = 1000
# With fewer, a file is judged only together with the others.
_ROWS_OF_ITS_OWN = 20
_FEWEST_ROWS = 3
_MOST_WRONG, _FEWEST_TOKENS = 0.6, 8
_MARKUP = re.compile(
    r"</[A-Za-z]\w*>|<(br|p|div|span|NS|a|font|img)[ />]|&(quot|amp|apos|nbsp|lt|gt|#\d+);"
    r"|\{[^{}]*=>|\[-\w|\{(\+|--|~~)"
    r"|\|\|\||\w@@ | ##\w|▁\w|\[/+\]|\[: |\{[FDCE] |\\n|\\u[0-9a-f]{4}|^\[['\"].*['\"]\]$|Ã[©¨¶¼¤]|â€"
)
_MARKUP_SHARE = 0.1


def doubts(parts: Iterable[pa.Table], origins: Sequence[Origin]) -> Iterator[str]:
    """From the first rows of each input."""
    samples: dict[str, list[Row]] = defaultdict(list)
    for part in parts:
        part = part.select(["id", "tokens", "text", "labels"])
        stems = (
            pc.list_element(pc.split_pattern(part["id"], ":", max_splits=1), 0)
            if len(origins) > 1
            else pa.repeat("", len(part))
        )
        for stem in pc.unique(stems).to_pylist():
            if wanted := _SAMPLED_ROWS - len(samples[stem]):
                samples[stem] += part.filter(pc.equal(stems, stem)).slice(0, wanted).to_pylist()
        if len(origins) == 1 and len(samples[""]) == _SAMPLED_ROWS:
            break
    paths = {origin.id_prefix.partition(":")[0] if len(origins) > 1 else "": str(origin.path) for origin in origins}
    named: dict[str, list[Row]] = defaultdict(list)
    for stem, rows in samples.items():
        named[paths.get(stem, stem) if len(rows) >= _ROWS_OF_ITS_OWN or len(origins) == 1 else "the input"] += rows
    for name, rows in named.items():
        yield from (f"{name}: {doubt}" for doubt in _doubts(rows))


def _doubts(rows: list[Row]) -> Iterator[str]:
    labels = Counter(label for row in rows for label in row["labels"] or ())
    if labels[0] + labels[1] >= _FEWEST_TOKENS and labels[1] > _MOST_WRONG * (labels[0] + labels[1]):
        worst = max(rows, key=lambda row: sum(filter(None, row["labels"] or ())) / (len(row["tokens"]) + 1))
        yield (
            f"most tokens are marked wrong ({labels[1] / (labels[0] + labels[1]):.0%}), as in {_shown(worst)}; check "
            "that each text meets its own correction (--column), and that 1 means incorrect (--labels)"
        )
    sources = list({row["id"]: row for row in rows}.values())
    single = [row for row in sources if len(row["tokens"]) == 1]
    if 2 * len(single) > len(sources) and is_unsegmented(row["text"] for row in single):
        yield f"whole sentences are single tokens, as in {_shown(single[0])}; --tokenize cuts raw text"
    elif len(sources) >= _FEWEST_ROWS and 2 * len(single) > len(sources):
        yield (
            f"most rows have one token, as in {_shown(single[0])}; if the text is in another column, give --column "
            "source=NAME, or for a token on each line --format token-tsv"
        )
    if len(sources) >= _FEWEST_ROWS and len({row["text"] for row in sources}) == 1:
        yield f"all sources are alike, as in {_shown(sources[0])}; name the text's column with --column source=NAME"
    marked = [(row, found) for row in sources if (found := _MARKUP.search(row["text"]))]
    if len(marked) > _MARKUP_SHARE * len(sources):
        yield (
            f"tokens hold markup or escapes, such as {marked[0][1][0][:20]!r} in {_shown(marked[0][0])}; remove them "
            "first or, if they mark the corrections, name their --format"
        )


def _shown(row: Row) -> str:
    return f"row {row['id']}, {row['text'][:60]!r}"
