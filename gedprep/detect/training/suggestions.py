"""Learning suggestions from a finished detector's states. The detector itself does not change."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from gedprep.core.classes import type_operation
from gedprep.core.edits import Edit, apply_edits, edits_from_cell
from gedprep.core.summary import Summary, log, progress
from gedprep.detect.essays import marks_in
from gedprep.detect.models.dropout import dropout
from gedprep.detect.runtimes.own_network import NetworkDetector
from gedprep.detect.suggesting.candidates import Corrections, Proposer, Sentence
from gedprep.detect.suggesting.changes import Change, words_of
from gedprep.detect.suggesting.suggester import Suggester, neighbourhood, scores, type_scores
from gedprep.detect.training.spool import Spool
from gedprep.scoring.scores import best_threshold
from gedprep.table import Row

# Of a larger corpus, a sample is taken. Each place takes about 25 kB.
_MOST_PLACES = 100_000
_ROWS_AT_ONCE = 256
_FOLDS, _ROWS_IN_A_RUN = 5, 64
_LEAST_TAG_COUNT = 6
_HIDDEN, _FEATURE_HIDDEN, _WORD_SIZE = 384, 128, 256
_EPOCHS, _LEAST_STEPS, _BATCH = 5, 60, 256
_RATE, _WEIGHT_DECAY, _DROPOUT, _INPUT_DROPOUT = 2e-3, 0.1, 0.3, 0.4
# Adam moves each weight about as far, so a layer with many inputs needs a lower rate.
_RATE_FACTORS = {"states": 0.15, "features": 3, "output": 3, "features_bias": 3, "tags_bias": 5, "tag_types": 10}
_FEWEST_DEV_EDITS = 100


class _Place(NamedTuple):
    """A token that an edit marks."""

    row: int
    at: int
    # Of the changes that start here. Within a longer one, there is none.
    rules: list[Change]
    type: tuple[str, str | None]


def learn_suggestions(
    detector: NetworkDetector, train: Spool, dev: Spool, languages: Sequence[str], summary: Summary
) -> dict[str, Any]:
    """Give `detector` a suggester if the rows have corrections, and return what its card says of that."""
    # That of a model which this one started from read other states.
    earlier, detector.suggester = detector.suggester, None
    if not detector.settings.suggestions:
        return {}
    if detector.settings.refit:
        train, dev = train + dev, Spool()
    rows, sentences, places = _sample(train, detector.settings.seed)
    if not places:
        report = summary.warn if earlier else summary.notes.append
        report("the training rows have no corrections, so this model makes no suggestions")
        return {}
    log.info(f"train: learning suggestions from {sum(len(sentence.changes) for sentence in sentences):,} edits")
    corrections = Corrections.of(sentences, languages)
    counts = Counter(tag for place in places for rule in place.rules for tag in set(rule.tags))
    tags = sorted(tag for tag, count in counts.items() if count >= _LEAST_TAG_COUNT)
    types = list(dict.fromkeys(place.type for place in places))
    suggester = Suggester(corrections, {}, detector.network.suggestion_layers, tags, types)
    states = _states(detector, suggester.layers, rows, places)
    examples = list(_examples(suggester, sentences, places))
    vectors = _reduced(detector.network.word_vectors(corrections.forms))
    suggester.weights = _fit(suggester, states, examples, vectors, detector)
    detector.suggester = suggester
    return {"suggestions": {"places": len(places), **_tune(detector, suggester, dev)}}


def _changes(row: Row) -> Iterator[tuple[int, Change, Edit]]:
    """Each corrected edit, with the token that it starts at. A word that is missing at the end follows the last."""
    words = words_of(row["tokens"])
    for edit in edits_from_cell(row.get("edits") or ()) if words else ():
        start = min(edit.start, len(words) - 1)
        end = max(edit.end, start + 1)
        if not edit.uncorrected and edit.correction_tokens != row["tokens"][edit.start : edit.end]:
            target = words[start : edit.start] + words_of(edit.correction_tokens) + words[edit.end : end]
            yield start, Change(words[start:end], target), edit


def _sample(train: Spool, seed: int) -> tuple[dict[int, Row], list[Sentence], list[_Place]]:
    """The rows that have places, by their number among the sentences."""
    rows: dict[int, Row] = {}
    sentences: list[Sentence] = []
    places: list[_Place] = []
    for row in chain.from_iterable(train.pools([seed])):
        if row.get("edits") is None or len(places) >= _MOST_PLACES or len(sentences) >= 2 * _MOST_PLACES:
            continue
        number = len(sentences)
        marked: dict[int, _Place] = {}
        # `Plays` to `The plays` may be two edits, of which the change of case follows from the other.
        changes = sorted(_changes(row), key=lambda entry: entry[1].source == entry[1].target)
        for start, change, edit in changes:
            kind = type_operation(edit.type or "") or change.operation, edit.type
            for at in range(start, start + len(change.source)):
                marked.setdefault(at, _Place(number, at, [], kind))
            if change.source != change.target or not marked[start].rules:
                marked[start].rules.append(change.rule)
        corrected = apply_edits(row["tokens"], edits_from_cell(row["edits"])).tokens
        sentences.append(Sentence(row["tokens"], [entry[:2] for entry in changes], corrected))
        if marked:
            rows[number] = row
            places += marked.values()
    return rows, sentences, places


def _states(
    detector: NetworkDetector, layers: Sequence[int], rows: dict[int, Row], places: Sequence[_Place]
) -> torch.Tensor:
    states, done, numbers = torch.empty(0), 0, iter(progress("suggestions", rows))
    while share := list(islice(numbers, _ROWS_AT_ONCE)):
        outputs = dict(zip(share, detector.outputs([rows[number] for number in share], layers), strict=True))
        while done < len(places) and (place := places[done]).row in outputs:
            read = outputs[place.row].states
            if not done:
                states = torch.empty(len(places), 3 * read.shape[1], dtype=torch.bfloat16)
            states[done] = torch.from_numpy(read[neighbourhood(place.at, len(read))].ravel())
            done += 1
    return states


class _Example(NamedTuple):
    place: int
    type: int
    # The rest have a value for each candidate.
    right: np.ndarray
    tags: np.ndarray
    words: np.ndarray
    features: np.ndarray


def _examples(suggester: Suggester, sentences: Sequence[Sentence], places: Sequence[_Place]) -> Iterator[_Example]:
    """Each place is seen through the other folds' corrections, or the network would learn that they are never wrong."""
    # Neighbours share a fold, as a writer repeats an error.
    run = min(_ROWS_IN_A_RUN, math.ceil(len(sentences) / _FOLDS))
    folds = np.arange(len(sentences)) // run % _FOLDS
    types = {kind: number for number, kind in enumerate(suggester.types)}
    whole = suggester.corrections
    for fold in range(_FOLDS):
        others = [sentence for sentence, its in zip(sentences, folds, strict=True) if its != fold]
        proposer = Proposer(Corrections.of(others or sentences, whole.languages), suggester.tags, whole.forms)
        waiting = (entry for entry in enumerate(places) if folds[entry[1].row] == fold)
        while share := list(islice(waiting, _BATCH)):
            rules, owners, tags, words, features = proposer.candidates(
                [(sentences[place.row].tokens, place.at) for _, place in share]
            )
            arrays = tags.astype(np.int32), words.astype(np.int32), features.astype(np.float16)
            bounds = np.searchsorted(owners, np.arange(len(share) + 1))
            for (number, place), first, last in zip(share, bounds, bounds[1:], strict=False):
                right = np.array([rule in place.rules for rule in rules[first:last]])
                right[0] = not right.any()
                yield _Example(number, types[place.type], right, *(array[first:last] for array in arrays))


def _reduced(vectors: torch.Tensor) -> torch.Tensor:
    """Their principal components, after a row of zeros for an unknown word."""
    centred = vectors.float().cpu() - vectors.float().cpu().mean(0)
    components = torch.linalg.svd(centred, full_matrices=False).U[:, :_WORD_SIZE]
    return functional.pad(functional.normalize(components), (0, 0, 1, 0))


def _fit(
    suggester: Suggester,
    states: torch.Tensor,
    examples: Sequence[_Example],
    vectors: torch.Tensor,
    detector: NetworkDetector,
) -> dict[str, np.ndarray]:
    seed, device = detector.settings.seed, detector.hardware.device
    torch.manual_seed(seed)
    some = examples[:: math.ceil(len(examples) / 4096)]
    inputs = {
        "states": states[[example.place for example in some]].float(),
        "features": torch.from_numpy(np.concatenate([example.features for example in some])).float(),
    }
    means = {name: values.mean(0) for name, values in inputs.items()}
    scales = {name: 1 / values.std(0, correction=0).clip(min=0.05) for name, values in inputs.items()}
    for share in states.split(4096):
        share[:] = (share - means["states"]) * scales["states"]
    tag_count, types = len(suggester.tags) + 1, len(suggester.types)
    shapes = {
        "states": (states.shape[1], _HIDDEN),
        "features": (len(means["features"]), _FEATURE_HIDDEN),
        "output": (_FEATURE_HIDDEN,),
    }
    weights = {name: torch.randn(shape) / math.sqrt(2 * shape[0]) for name, shape in shapes.items()}
    shapes = {
        "states_bias": (_HIDDEN,),
        "features_bias": (_FEATURE_HIDDEN,),
        "tags": (_HIDDEN, tag_count),
        "tags_bias": (tag_count,),
        "query": (_HIDDEN, vectors.shape[1]),
        "gate": (_HIDDEN, _FEATURE_HIDDEN),
        "types": (_HIDDEN, types),
        "tag_types": (tag_count, types),
    }
    weights |= {name: torch.zeros(shape) for name, shape in shapes.items()}
    weights = {name: tensor.to(device).requires_grad_() for name, tensor in weights.items()}
    groups = [{"params": [tensor], "lr": _RATE * _RATE_FACTORS.get(name, 1)} for name, tensor in weights.items()]
    optimizer = torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)
    weights["vectors"] = vectors.to(device)
    random, count = np.random.default_rng(seed), math.ceil(len(examples) / _BATCH)
    epochs = max(_EPOCHS, math.ceil(_LEAST_STEPS / count))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 10, 1 - step / epochs / count)
    )
    for batch in (batch for _ in range(epochs) for batch in np.array_split(random.permutation(len(examples)), count)):
        places, kinds, *arrays = zip(*(examples[number] for number in batch), strict=True)
        repeated = np.repeat(np.arange(len(batch)), list(map(len, arrays[0])))
        owners, right, tags, words, features = (
            torch.from_numpy(array).to(device) for array in (repeated, *map(np.concatenate, arrays))
        )
        features = (features - means["features"].to(device)) * scales["features"].to(device)
        with detector.hardware.autocast():
            read = states[list(places)].to(device, None if detector.hardware.bf16 else torch.float32)
            candidates = owners, tags, words, features
            logits, hidden = scores(weights, dropout(read, _INPUT_DROPOUT), candidates, partial(dropout, p=_DROPOUT))
            by_type = type_scores(weights, hidden[owners[right]], tags[right])
        raised = logits.float().clip(-40, 40).exp()
        every, wanted = (raised.new_zeros(len(batch)).index_add(0, owners, raised * mask) for mask in (1, right))
        wanted_types = torch.tensor(kinds, device=device)[owners[right]]
        loss = (every.log() - wanted.log()).mean() + 0.5 * functional.cross_entropy(by_type.float(), wanted_types)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    learnt = {name: tensor.detach().cpu() for name, tensor in weights.items()}
    for name in inputs:
        learnt[name] *= scales[name][:, None]
        learnt[f"{name}_bias"] -= means[name] @ learnt[name]
    return {name: tensor.contiguous().numpy() for name, tensor in learnt.items()}


def _tune(detector: NetworkDetector, suggester: Suggester, dev: Spool) -> dict[str, Any]:
    """Choose the cut-off that gives the best F0.5 of exact changes, if there are enough of them to tell."""
    hits, confidences, edits = [], [], 0
    for pool in dev.pools() if dev else ():
        rows = [row for row in pool if row.get("edits") is not None]
        for row, prediction in zip(rows, detector.predict_rows(rows, detector.threshold), strict=True):
            changes = {(start, change) for start, change, _ in _changes(row)}
            edits += len(changes)
            for mark in marks_in(prediction, detector.threshold, detector.class_names):
                for guess in mark.guesses[:1]:
                    source = words_of(row["tokens"][mark.first : mark.first + guess.length])
                    hits.append((mark.first, Change(source, words_of(guess.tokens or ()))) in changes)
                    confidences.append(mark.probability * guess.probability)
    if edits >= _FEWEST_DEV_EDITS and any(hits):
        missed = (0, max(edits - sum(hits), 0))
        suggester.cutoff = best_threshold(np.pad(hits, missed, constant_values=1), np.pad(confidences, missed))
    return {"cutoff": suggester.cutoff, "dev_edits": edits, "dev_suggestions": len(hits), "dev_hits": sum(hits)}
