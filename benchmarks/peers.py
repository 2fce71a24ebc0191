"""gedprep beside the tools that it replaces, as the table in the manual. Run it on an idle machine.

    python benchmarks/peers.py CORPORA [labelling] [german] [references] [annotator] [syntax] [udpipe] [prosody] [count]

It takes about ten minutes, most of which is ERRANT's.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import accumulate
from pathlib import Path

import measuring
import pyarrow as pa
from measuring import GEDPREP, errant, errant_counts, print_table, wi_train
from native_text import sentences
from speech import timit

import gedprep
from gedprep.text.spacy_model import find_spacy_model
from gedprep.text.tagging import load_pipeline

measure = partial(measuring.measure, watch_memory=False)
FCE_DEV = "fce/fce.dev.gold.bea19.m2"
# Of TIMIT's three minutes.
AUDIO_COPIES = 20
PLAIN_SPACY = """
import sys, spacy
from spacy.tokens import Doc
nlp = spacy.load(sys.argv[1], exclude=["ner"])
sentences = map(str.split, open(sys.argv[2]))
docs = (Doc(nlp.vocab, words, sent_starts=[not at for at in range(len(words))]) for words in sentences)
for doc in nlp.pipe(docs, batch_size=128, n_process=int(sys.argv[3])):
    print(*(f"{token.lemma_} {token.pos_} {token.tag_} {token.dep_}" for token in doc))
"""


PLAIN_UDPIPE = """
import sys
from ufal.udpipe import Model, Pipeline
model = Model.load(sys.argv[1])
print(Pipeline(model, "horizontal", Pipeline.DEFAULT, Pipeline.DEFAULT, "conllu").process(open(sys.argv[2]).read()))
"""
PLAIN_PRAAT = """
import sys, numpy as np, parselmouth, pyarrow.parquet as pq
for row in pq.read_table(sys.argv[1]).to_pylist():
    sound, floor, ceiling = parselmouth.Sound(row["audio"]), 75, 600
    if sys.argv[2] == "2":
        f0 = sound.to_pitch_ac(0.01, 45, pitch_ceiling=700).selected_array["frequency"]
        floor, ceiling = np.percentile(f0[f0 > 0], [25, 75]) * [0.75, 2]
    pitch, energy = sound.to_pitch_ac(0.01, floor, pitch_ceiling=ceiling), sound.to_intensity(75, 0.01)
    for times, values in ((pitch.xs(), pitch.selected_array["frequency"]), (energy.xs(), energy.values[0])):
        for start, end in zip(row["start_s"], row["end_s"]):
            if len(word := values[(times >= start) & (times < end) & (values > 0)]):
                print(word[0], word[-1], word.min(), word.max(), word.mean(), word.std())
"""
PLAIN_COUNTER = """
import sys, spacy
from collections import Counter
counts = Counter()
for doc in spacy.blank("en").tokenizer.pipe(map(str.strip, open(sys.argv[1]))):
    words = [token.lower_ for token in doc if not token.is_space]
    for size in (1, 2, 3):
        counts.update(zip(*(words[at:] for at in range(size))))
with open("counts.tsv", "w") as stream:
    stream.writelines(f"{' '.join(gram)}\\t{count}\\n" for gram, count in counts.items())
"""


def row(job, ours, peer, theirs, outputs, unit="s"):
    return job, f"{ours:.1f} {unit}", peer, f"{theirs:.1f} {unit}", f"{theirs / ours:.1f} ×", outputs


def as_parallel(m2):
    folder = gedprep.export(gedprep.label(m2), "parallel", to="parallel")
    return folder / "source.txt", folder / "corrected.0.txt"


def edits_of(table):
    keys = ("start", "end", "correction", "type")
    return {
        (row["id"].split(":")[1], row["annotator"]): Counter(tuple(map(edit.get, keys)) for edit in row["edits"])
        for row in table.rows()
    }


def label_both_ways(job, source, *corrected, one_core_too=False):
    """Rows of the table. The generator's value is ERRANT's time."""
    theirs = errant("parallel", "-orig", source, "-cor", *corrected, "-out", "errant.m2").seconds
    expected = edits_of(gedprep.label("errant.m2"))
    command = [*GEDPREP, "label", "--source", source, *(f"--corrected={file}" for file in corrected), "-o", "t.parquet"]
    for one_core in (False, True)[: 1 + one_core_too]:
        ours = measure(*command, one_core=one_core).seconds
        our_edits = edits_of(gedprep.open_table("t.parquet"))
        differing = sum(
            max((edits - expected[key]).total(), (expected[key] - edits).total()) for key, edits in our_edits.items()
        )
        outputs = f"{differing} of {sum(expected[key].total() for key in our_edits):,} edits differ"
        if blank := len(expected.keys() - our_edits.keys()):
            outputs += f"; {blank} blank corrections get no row"
        yield row("The same, held to one core" if one_core else job, ours, "`errant_parallel`", theirs, outputs)
    return theirs


def labelling(corpora):
    gold = wi_train(corpora)
    source, corrected = as_parallel(gold)
    aligning = yield from label_both_ways("`label`, W&I train", source, corrected, one_core_too=True)
    compared = errant("compare", "-hyp", "errant.m2", "-ref", gold)
    ours = measure(*GEDPREP, "evaluate", gold, "--corrected", corrected, "--json")
    counts = [json.loads(ours.printed)["spans"][name] for name in ("tp", "fp", "fn")]
    outputs = "TP, FP, FN: {:,}, {:,}, {:,} against {:,}, {:,}, {:,}".format(*counts, *errant_counts(compared))
    job, peer = "`evaluate --corrected`, W&I train", "that, then `errant_compare`"
    yield row(job, ours.seconds, peer, aligning + compared.seconds, outputs)


def german(corpora):
    """Beside the opening of W&I train, cut to as many tokens."""

    def seconds(source, corrected, *flags):
        return measure(
            *GEDPREP, "label", "--source", source, "--corrected", corrected, *flags, "-o", "t.parquet"
        ).seconds

    files = as_parallel(corpora / "german/fm-dev.m2")
    tokens = len(files[0].read_text(encoding="utf-8").split())
    # The first run may fetch the model.
    times = {tagger: seconds(*files, "--lang=de", f"--tagger={tagger}") for tagger in ("spacy", "spacy", "none")}
    sides = [file.read_text(encoding="utf-8").splitlines(True) for file in as_parallel(wi_train(corpora))]
    lines = sum(total <= tokens for total in accumulate(len(line.split()) for line in sides[0]))
    for name, side in zip(("en.src", "en.cor"), sides, strict=True):
        Path(name).write_text("".join(side[:lines]), encoding="utf-8")
    english = seconds("en.src", "en.cor")
    for tagger, ours in times.items():
        job = f"`label --lang de --tagger {tagger}`, Falko-MERLIN dev"
        yield row(job, ours, "`label` on English", english, f"{tokens:,} tokens of each")


def references(corpora):
    files = (corpora / f"jfleg/test.{suffix}" for suffix in ("src", "ref0", "ref1", "ref2", "ref3"))
    yield from label_both_ways("`label`, JFLEG test's four references", *files)


def annotator(corpora):
    import errant as library

    files = as_parallel(corpora / FCE_DEV)
    pairs = [pair for pair in zip(*(file.read_text().splitlines() for file in files), strict=True) if all(pair)]
    peer = library.load("en", load_pipeline(find_spacy_model()))

    def timed(way):
        way(pairs[:20])
        started = time.perf_counter()
        edits = sum(map(len, way(pairs)))
        return 1000 * (time.perf_counter() - started) / len(pairs), edits

    theirs, expected = timed(lambda some: [peer.annotate(*map(peer.parse, pair)) for pair in some])
    ours = gedprep.Annotator(tokenize=False)
    for job, way in {
        "A warm `Annotator`, for each pair of FCE dev": lambda some: [ours(*pair).edits for pair in some],
        "The same with `batch`": lambda some: [annotation.edits for annotation in ours.batch(some)],
    }.items():
        each, edits = timed(way)
        yield row(job, each, "ERRANT's `parse` and `annotate`", theirs, f"{edits:,} edits against {expected:,}", "ms")


def syntax(corpora):
    source, _ = as_parallel(wi_train(corpora))
    gedprep.label(source=source, output="t.parquet")
    ours = measure(*GEDPREP, "enrich", "syntax", "t.parquet", "--engine=spacy", "-o", "parsed.parquet").seconds
    cores = len(os.sched_getaffinity(0))
    theirs = measure(sys.executable, "-c", PLAIN_SPACY, find_spacy_model(), source, cores)
    rows = gedprep.open_table("parsed.parquet").rows(["lemma", "upos", "xpos", "deprel"])
    rebuilt = (" ".join(map(" ".join, zip(*row.values(), strict=True))) for row in rows)
    lines = theirs.printed.splitlines()
    outputs = f"{sum(a != b for a, b in zip(rebuilt, lines, strict=True))} of {len(lines):,} sentences differ"
    yield row("`enrich syntax --engine spacy`, W&I train", ours, "`nlp.pipe` on all cores", theirs.seconds, outputs)


def udpipe(corpora):
    """The model is French, which changes the analyses of English text but not the work."""
    model, source = corpora / "udpipe/french-spoken-ud-2.4-190531.udpipe", as_parallel(corpora / FCE_DEV)[0]
    gedprep.label(source=source, output="t.parquet")
    ours = measure(*GEDPREP, "enrich", "syntax", "t.parquet", "--model", model, "-o", "parsed.parquet").seconds
    theirs = measure(sys.executable, "-c", PLAIN_UDPIPE, model, source)
    expected = [line.split("\t")[7] for line in theirs.printed.splitlines() if line[:1].isdigit()]
    relations = [name for each in gedprep.open_table("parsed.parquet").rows(["deprel"]) for name in each["deprel"]]
    outputs = f"{sum(a != b for a, b in zip(relations, expected, strict=True))} of {len(expected):,} relations differ"
    yield row("`enrich syntax`, FCE dev", ours, "UDPipe's `Pipeline`", theirs.seconds, outputs)


def prosody(corpora):
    rows = [
        {"id": name, "annotator": "0", "tokens": words, "start_s": times[:, 0], "end_s": times[:, 1]}
        | {"audio": shutil.copy(audio, str(Path.cwd() / name))}
        for copy in range(AUDIO_COPIES)
        for number, (audio, words, times) in enumerate(timit(corpora))
        for name in [f"{copy}-{number}.wav"]
    ]
    gedprep.open_table(pa.Table.from_pylist(rows)).save("timed.parquet")
    for job, flags, passes in [
        ("`enrich prosody`, an hour of TIMIT, which finds each voice's range first", [], "2"),
        ("The same, with a fixed range", ["--pitch-floor=75", "--pitch-ceiling=600"], "1"),
    ]:
        ours = measure(*GEDPREP, "enrich", "prosody", "timed.parquet", *flags, "-o", "prosody.parquet").seconds
        theirs = measure(sys.executable, "-c", PLAIN_PRAAT, "timed.parquet", passes).seconds
        yield row(job, ours, f"A loop over Parselmouth, passes: {passes}", theirs, "")


def count(corpora):
    Path("native.txt").write_text("\n".join(sentences(corpora / "native")), "utf-8")
    ours = measure(*GEDPREP, "count", "native.txt", "-o", "store").seconds
    theirs = measure(sys.executable, "-c", PLAIN_COUNTER, "native.txt").seconds
    tokens = json.loads(Path("store/_store.json").read_text())["tokens"]
    yield row(f"`count`, {tokens / 1e6:.1f} million tokens", ours, "spaCy's tokeniser and a `Counter`", theirs, "")


def main(corpora, *names):
    parts = {part.__name__: part for part in (labelling, german, references, annotator, syntax, udpipe, prosody, count)}
    corpora = Path(corpora).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        rows = (row for name in names or parts for row in parts[name](corpora))
        print_table(["Job", "gedprep", "Peer", "Its time", "Speed-up", "Outputs"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
