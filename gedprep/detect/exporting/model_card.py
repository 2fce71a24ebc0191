"""The README of an export."""

import json
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from gedprep.core.printing import printable
from gedprep.detect.cards import EXPORT_MARK
from gedprep.detect.detector import Detector
from gedprep.detect.exporting.classifier import Classifier

_TERMS = (
    "The terms of the training data and of the encoder apply. Many learner corpora, such as FCE and Write & Improve, "
    "allow only non-commercial research: read their licences before you share or deploy this model."
)
_SUGGESTIONS = (
    "With gedprep's `check`, findings have a type and suggestions. These come from `suggestions.json` and "
    "`suggestions.safetensors`, which hold words and corrections of the training data, names included, and counts of "
    "its word sequences. An ONNX graph has a second output for them, `states`."
)
_INPUTS = {
    "natural": "Give the tokenizer ordinary text. A word's subwords are those whose offsets overlap it.",
    "spaced": "Give the tokenizer the tokens joined by spaces. A word's subwords are those whose offsets overlap it.",
    "words": "Give the tokenizer a list of tokens with `is_split_into_words=True`; `word_ids()` gives their subwords.",
}
_POOLINGS = {
    "first": ("those of its first subword", "[0]"),
    "last": ("those of its last subword", "[-1]"),
    "mean": ("the mean of its subwords' logits", ".mean(0)"),
}
_ONNX_USE = """\
`model.onnx` maps `input_ids` and `attention_mask` (int64) to `logits`, and `tokenizer.json` makes the ids.
gedprep runs it without torch: `gedprep.load_detector(FOLDER).check("She go home.")`."""
_TRANSFORMERS_USE = """\
```python
from transformers import AutoModelForTokenClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(FOLDER)
model = AutoModelForTokenClassification.from_pretrained(FOLDER)
{encoding}
logits = model(encoded["input_ids"]).logits[0].detach()
for {word} in {words}:
    subwords = {subwords}
    probability = 1 - logits[subwords]{pooled}.softmax(-1)[{correct}].sum().item()
    print({shown}, probability, probability >= {threshold})
```"""


def model_card(detector: Detector, classifier: Classifier, about: Mapping[str, Any], terms: str | None) -> str:
    record, layout = detector.record, classifier.reader.layout
    base = PurePath(classifier.base).name if PurePath(classifier.base).is_absolute() else classifier.base
    languages = record.get("languages") or [record["lang"]]
    tags = {"language": languages, "pipeline_tag": "token-classification", "tags": ["grammatical-error-detection"]}
    names = ", ".join(detector.class_names[number] for number in classifier.label_classes)
    sides, passage = detector.context
    read = f"adjacent sentences, up to {passage} tokens of them, or one alone" if passage else "a sentence at a time"
    context = f" It learnt with up to {sides} tokens of the neighbouring sentences on either side." if sides else ""
    sections = {
        "Data": _data(record),
        "Terms": terms or _TERMS,
        "Scores": _scores(record, about["precision"]),
        "Threshold": f"A word is marked when its probability of an error, 1 minus that of `c` (correct), is at least "
        f"{detector.threshold}. The labels are, in order: {names}. A missing word is marked on the word after the gap.",
        "Suggestions": _SUGGESTIONS if detector.suggester else "This model makes none.",
        "From subwords to words": f"{_INPUTS[layout.spacing]} A word's logits are {_POOLINGS[layout.pooling][0]}. "
        f"The model reads {read}, and at most {layout.window} subwords.{context}",
        "Use": _ONNX_USE if about["runtime"] == "onnx" else _example(classifier, detector.threshold),
    }
    lines = ["---", *(f"{key}: {json.dumps(value)}" for key, value in tags.items()), "---", ""]
    lines += ["# Grammatical error detector", "", f"Based on {_code(base)}, {EXPORT_MARK}"]
    return "\n".join(lines) + "".join(f"\n\n## {title}\n\n{text}" for title, text in sections.items()) + "\n"


def _data(record: Mapping[str, Any]) -> str:
    if not record["preset"]:
        return "Unknown: this model was not trained with gedprep."
    lines = []
    for stage in [*record.get("started_from", ()), record]:
        files = stage.get("corpora") or [entry["path"] for entry in stage.get("inputs", ())]
        lines.append(f"1. {stage['train_rows']:,} rows of {', '.join(map(_code, files)) or 'an unnamed table'}")
    policy = f"Its labels follow the {_code(record['policy'] or 'unrecorded')} policy."
    return "\n".join([f"{policy} It was trained on, in turn:", "", *lines])


def _scores(record: Mapping[str, Any], precision: str) -> str:
    if not record["preset"]:
        return "None were recorded."
    scores = record.get("dev_scores") or record["history"][record["best_epoch"] - 1]
    rounded = " They were scored before the weights were rounded to 8 bits." if precision == "int8" else ""
    return (
        f"Token-level, on {record['dev_rows']:,} dev rows: precision {scores['precision']:.2%}, recall "
        f"{scores['recall']:.2%}, F0.5 {scores['f05']:.2%}. Those rows chose the epoch and the threshold, so expect "
        f"less on new text.{rounded}"
    )


def _example(classifier: Classifier, threshold: float) -> str:
    layout = classifier.reader.layout
    if layout.spacing == "words":
        parts = {
            "encoding": 'words = ["She", "go", "home", "."]\n'
            'encoded = tokenizer(words, is_split_into_words=True, return_tensors="pt")',
            "word": "number, word",
            "words": "enumerate(words)",
            "subwords": "[at for at, owner in enumerate(encoded.word_ids()) if owner == number]",
            "shown": "word",
        }
    else:
        text = "She go home." if layout.spacing == "natural" else "She go home ."
        parts = {
            "encoding": f'text = "{text}"\nencoded = tokenizer(text, return_offsets_mapping=True, return_tensors="pt")',
            "word": "start, end",
            "words": str([match.span() for match in re.finditer(r"\w+|\.", text)]),
            "subwords": '[at for at, (a, b) in enumerate(encoded["offset_mapping"][0]) if a < end and b > start]',
            "shown": "text[start:end]",
        }
    correct = [label for label, number in enumerate(classifier.label_classes) if number == 0]
    return _TRANSFORMERS_USE.format(**parts, pooled=_POOLINGS[layout.pooling][1], correct=correct, threshold=threshold)


def _code(name: str) -> str:
    return f"`{printable(name).replace('`', '')}`"
