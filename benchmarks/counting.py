"""Time, memory and disk of each stage of pipelines/native-counts.toml, on generated corpora of the real layouts.

    python benchmarks/counting.py TABLE [--bnc TOKENS] [--billion TOKENS]

TABLE is enriched from them. The real sizes are about 112,000,000 and 770,000,000 tokens. Words are drawn
independently, so there are more distinct grams than real text has.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
from measuring import GEDPREP, print_table
from wordfreq import top_n_list

RECIPE = Path(__file__).parents[1] / "pipelines/native-counts.toml"
VOCABULARY = 1_000_000
BNC_FILES, BILLION_FILES = 4049, 99


def zipf_texts(tokens, files, word, marks):
    """The text of each file. `word` writes a word, and `marks` may follow it: a space, a comma or a full stop."""
    random = np.random.default_rng(0)
    real = [each for each in top_n_list("en", 50_000) if each.isascii() and each.replace("'", "").isalpha()]
    letters = random.integers(ord("a"), ord("z") + 1, (VOCABULARY - len(real), 8), np.uint8)
    words = pa.array(map(word, [*real, *letters.view("S8").ravel().astype(str)]))
    shares = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    # One word in ten has a mark after it.
    size = round(tokens / files / 1.1)
    for _ in range(files):
        drawn = words.take(np.searchsorted(shares, random.random(size) * shares[-1]))
        after = pa.array(marks).take([*random.choice(3, size - 1, p=[0.9, 0.05, 0.05]), 2])
        pieces = pc.binary_join_element_wise(drawn, after, "")
        yield pc.binary_join(pa.ListArray.from_arrays([0, size], pieces), "")[0].as_py()


def write_bnc(folder, tokens):
    marks = " </w>", '</w><c c5="PUN">, </c>', '</w><c c5="PUN">.</c></s>\n<s>'
    texts = zipf_texts(tokens, BNC_FILES, '<w c5="NN1" hw="{0}" pos="SUBST">{0}'.format, marks)
    for text, name in zip(texts, map("".join, product(ascii_uppercase, repeat=3)), strict=False):
        body = f"<wtext><p><s>{text.removesuffix('<s>')}</p></wtext>"
        write(folder / "Texts" / name[0] / name[:2] / f"{name}.xml", f"<bncDoc><teiHeader/>{body}</bncDoc>")


def write_billion(folder, tokens):
    texts = zipf_texts(tokens, BILLION_FILES, lambda word: word.replace("'", " '"), (" ", " , ", " .\n"))
    for number, text in enumerate(texts, 1):
        write(folder / f"training-monolingual.tokenized.shuffled/news.en-{number:05}-of-00100", text)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def megabytes_in(folder):
    return sum(file.stat().st_size for file in folder.rglob("*")) / 1e6


def stages(command, output, log):
    """For each stage: its times, its peak memory, and the most that it added to the output folder."""
    with log.open("w") as stream:
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=stream)
    readings = {}
    while process.poll() is None:
        with suppress(psutil.Error, OSError, IndexError):
            stage, members = re.findall(r"^\[\d+/\d+] (.*)", log.read_text(), re.M)[-1], process.children(True)
            cpu = sum(sum(member.cpu_times()[:4]) for member in [process, *members])
            memory = sum(member.memory_info().rss for member in [process, *members]) / 1e6
            readings.setdefault(stage, []).append((time.perf_counter(), cpu, memory, megabytes_in(output)))
        time.sleep(0.2)
    if process.returncode:
        sys.exit(log.read_text())
    for stage, (clock, cpu, memory, disk) in ((stage, np.array(rows).T) for stage, rows in readings.items()):
        times, sizes = (np.ptp(clock), np.ptp(cpu)), (memory.max(), np.ptp(disk))
        yield stage, *(f"{seconds:,.0f} s" for seconds in times), *(f"{size:,.0f} MB" for size in sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table")
    writers = {"bnc": write_bnc, "billion": write_billion}
    for name in writers:
        parser.add_argument(f"--{name}", type=int, metavar="TOKENS")
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        command = [*GEDPREP, "run", RECIPE, "-o", scratch / "out", f"--set=table={options['table']}"]
        for corpus in filter(options.get, writers):
            writers[corpus](scratch / corpus, options[corpus])
            print(f"{corpus}: {megabytes_in(scratch / corpus):,.0f} MB of text", flush=True)
            command.append(f"--set={corpus}={scratch / corpus}")
        rows = stages(command, scratch / "out", scratch / "log")
        print_table(["Stage", "Time", "CPU time", "Memory", "Disk at most"], rows)
        for path in sorted((scratch / "out").iterdir()):
            print(f"{path.name}: {megabytes_in(path) or path.stat().st_size / 1e6:,.0f} MB")
        print((scratch / "log").read_text())


if __name__ == "__main__":
    main()
