"""LanguageTool's HTTP protocol, version 2: what a request means, and findings as its matches."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gedprep._version import VERSION
from gedprep.core.errors import GedprepError
from gedprep.detect.essays import SPACING, Essay, Finding
from gedprep.serving.markup import MarkedUp, Part
from gedprep.serving.wording import category_of, message_of
from gedprep.text.language import language_name, other_language

# Clients refuse a variant that the server does not list. A model treats them alike.
_VARIANTS = {
    "en": ("US", "GB", "AU", "CA", "NZ", "ZA"),
    "de": ("DE", "AT", "CH"),
    "pt": ("PT", "BR"),
    **{code: (region,) for code, region in {"cs": "CZ", "it": "IT", "sv": "SE", "uk": "UA", "zh": "CN"}.items()},
    **{code: (region,) for code, region in {"es": "ES", "fr": "FR", "ja": "JP", "pl": "PL", "ru": "RU"}.items()},
}
_CONTEXT_CHARACTERS = 40
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Document(MarkedUp):
    """A request's `text`, or its `data`, in which markup is skipped or read as `interpretAs`."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        if ("text" in fields) == ("data" in fields):
            raise GedprepError("give either the parameter 'text' or the parameter 'data'")
        super().__init__(_annotation(fields))
        self._astral = [match.start() for match in _ASTRAL.finditer(self.original)]

    def span(self, placed: Finding) -> tuple[int, int]:
        """In the client's UTF-16 units."""
        start, end = (at + bisect_left(self._astral, at) for at in (placed.start, placed.end))
        return start, end


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def languages(codes: Sequence[str]) -> list[dict[str, str]]:
    listed = []
    for code in codes:
        name = language_name(code)
        listed.append({"name": name, "code": code, "longCode": code})
        listed += [
            {"name": f"{name} ({region})", "code": code, "longCode": f"{code}-{region}"}
            for region in _VARIANTS.get(code, ())
        ]
    return listed


def response(
    document: Document,
    essay: Essay,
    findings: Sequence[Finding],
    language: Mapping[str, str],
    fields: Mapping[str, str],
) -> dict[str, Any]:
    named = {"name": language["name"], "code": language["longCode"]}
    # Clients offer to switch when the text is not in the language that they named.
    other = other_language([document.text], language["code"])
    detected = {"name": language_name(other), "code": other} if other else named
    software = {"name": "gedprep", "version": VERSION, "buildDate": "", "apiVersion": 1, "premium": False, "status": ""}
    sentences = [(offsets[0][0], offsets[-1][1]) for _, offsets in essay.sentences]
    matches = []
    for finding in findings:
        if (placed := document.in_original(finding)) and _enabled(rule := _rule(finding), fields):
            sentence = sentences[bisect_right(sentences, finding.start, key=lambda span: span[0]) - 1]
            more = {"replacements": [{"value": suggestion} for suggestion in placed.suggestions], "rule": rule}
            matches.append(_match(finding, document.span(placed), document.text, sentence) | more)
    return {
        "software": software,
        "warnings": {"incompleteResults": False},
        "language": named | {"detectedLanguage": detected | {"confidence": 1.0}},
        "matches": matches,
    }


def _annotation(fields: Mapping[str, str]) -> Iterator[Part]:
    try:
        data: Any = {"text": fields["text"]} if "text" in fields else json.loads(fields["data"])
        for part in data["annotation"] if "annotation" in data else [{"text": data["text"]}]:
            is_markup = part.get("markup") is not None
            original = part["markup" if is_markup else "text"]
            readable = (part.get("interpretAs") or "") if is_markup else original
            if not isinstance(original, str) or not isinstance(readable, str) or (is_markup and part.get("text")):
                raise TypeError
            yield Part(original, readable, is_markup)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise GedprepError("'data' must be JSON with 'annotation', a list of parts with 'text' or 'markup'") from None


def _rule(finding: Finding) -> dict[str, Any]:
    issue, category, name = category_of(finding)
    return {
        "id": f"GEDPREP_{(finding.type or 'ERROR').replace(':', '_')}",
        "description": message_of(finding),
        "issueType": issue,
        "category": {"id": category, "name": name},
    }


def _enabled(rule: Mapping[str, Any], fields: Mapping[str, str]) -> bool:
    def listed(state: str) -> bool:
        ids = {"Rules": rule["id"], "Categories": rule["category"]["id"]}
        return any(id in fields.get(state + kind, "").replace(",", " ").split() for kind, id in ids.items())

    # Add-ons ask twice, for the rules of sentences and of whole texts, and show both answers.
    if fields.get("mode") == "textLevelOnly":
        return False
    return not listed("disabled") and (listed("enabled") or fields.get("enabledOnly") != "true")


def _match(finding: Finding, span: tuple[int, int], text: str, sentence: tuple[int, int]) -> dict[str, Any]:
    before = text[max(finding.start - _CONTEXT_CHARACTERS, 0) : finding.start]
    context = re.sub(r"[\r\n\t]", " ", before + text[finding.start : finding.end + _CONTEXT_CHARACTERS])
    # A text without full stops is one sentence, which each of its matches would repeat.
    reach = 10 * _CONTEXT_CHARACTERS
    return {
        "message": message_of(finding) + ("." if finding.type == SPACING else f" ({finding.probability:.0%} likely)."),
        "shortMessage": message_of(finding),
        "offset": span[0],
        "length": span[1] - span[0],
        "context": {"text": context, "offset": units(before), "length": units(finding.text)},
        "sentence": text[max(sentence[0], finding.start - reach) : min(sentence[1], finding.end + reach)],
        "type": {"typeName": "Other"},
        "ignoreForIncompleteSentence": False,
        "contextForSureMatch": 0,
    }
