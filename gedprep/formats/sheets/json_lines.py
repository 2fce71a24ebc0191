"""Records in JSON: one object a line, or one array of objects."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from gedprep.core.errors import input_error
from gedprep.core.files import read_lines
from gedprep.formats.sheets.records import Records, Source


def read_objects(path: Source, encoding: str | None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with the line on which it starts."""
    if isinstance(path, Records):
        yield from path
        return
    lines = enumerate(read_lines(path, encoding), 1)
    for number, line in lines:
        if line.lstrip().startswith("[") or line.strip() == "{":
            yield from _spread_objects(path, number, "".join(chain([line], (rest for _, rest in lines))))
        elif text := line.strip():
            found, end = _decode(path, number, text, 0)
            if text[end:].strip(", "):
                raise input_error(path, number, "text follows the JSON object; give each object a line of its own")
            yield number, found


def field_types(objects: Iterable[dict[str, Any]]) -> dict[str, pa.DataType]:
    """The Arrow type that holds every value of each key. Nested and mixed values are held as text."""
    seen: dict[str, set[type]] = {}
    for found in objects:
        for key, value in found.items():
            huge = isinstance(value, int) and abs(value) > 2**53
            seen.setdefault(key, set()).update([] if value is None else [str if huge else type(value)])
    simple = {(bool,): pa.bool_(), (int,): pa.int64(), (float,): pa.float64(), (float, int): pa.float64()}
    return {
        key: simple.get(tuple(sorted(kinds, key=lambda kind: kind.__name__)), pa.string())
        for key, kinds in seen.items()
    }


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _spread_objects(path: Path, line: int, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Objects that an array or a pretty-printer has spread over lines."""
    position = 0
    while position < len(text):
        if text[position] in "[], \t\n":
            end = position + 1
        else:
            found, end = _decode(path, line, text, position)
            yield line, found
        line += text.count("\n", position, end)
        position = end
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise input_error(path, line, "the JSON array is not closed; is the file cut off?")


def _decode(path: Path, line: int, text: str, start: int) -> tuple[dict[str, Any], int]:
    try:
        found, end = _DECODER.raw_decode(text, start)
        # Half of a surrogate pair is legal JSON, but not text.
        json.dumps(found, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise input_error(path, line + text.count("\n", start, error.pos), f"not valid JSON: {error.msg}") from None
    except UnicodeError:
        raise input_error(path, line, "a \\u escape stands for half a character") from None
    except (ValueError, RecursionError) as error:
        raise input_error(path, line, f"not usable JSON: {error}") from None
    if not isinstance(found, dict):
        raise input_error(path, line, "expected a JSON object, in braces")
    return found, end


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("a key appears twice in one object")
    return found


# pandas and Python write NaN where a value is missing.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=lambda _: None)
