"""A rush of simulated workers on `collect serve`, which is killed part-way and started again.

    python benchmarks/collect_rush.py [--workers 100] [--items 1000] [--no-kill]

Every worker asks for work at the same moment, over loopback, and answers without pausing.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

import gedprep

UNIT_SIZE = 12
PATIENCE_S = 120


class Server:
    """`gedprep collect serve` in a process of its own, on a free port."""

    def __init__(self, manifest, *options):
        self._command = [sys.executable, "-m", "gedprep", "collect", "serve", str(manifest), *options]
        self.port = 0
        self.start()

    def start(self, *options):
        command = [*self._command, *options, "--port", str(self.port)]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.link = self._process.stdout.readline().strip()
        if not self.link:
            raise RuntimeError(f"the server did not start: {' '.join(command)}")
        self.port, self._root = urlsplit(self.link).port, urlsplit(self.link).path

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def post(self, action, worker, body):
        """Like the page, this sends a request again if it gets no answer."""
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
            try:
                connection.request("POST", f"{self._root}{action}?worker={worker}", json.dumps(body))
                response = connection.getresponse()
                answer = response.read()
            except (OSError, HTTPException):
                time.sleep(0.3)
                continue
            finally:
                connection.close()
            if response.status != 200:
                raise RuntimeError(f"{action} answered {response.status}: {answer}")
            return json.loads(answer)
        raise TimeoutError(action)


def rush(folder, workers=100, items=1000, kill=True):
    manifest = folder / "items.csv"
    manifest.write_text("source\n" + "".join(f"sentence {number}\n" for number in range(items)))
    acknowledged, waits = [], []
    gate, part_way = threading.Barrier(workers), threading.Event()

    def work(worker):
        gate.wait()
        while (step := server.post("next", worker, {}))["state"] == "item":
            answer = f"{step['source']} by {worker}"
            started = time.monotonic()
            server.post("submit", worker, {"item": step["item"], "transcript": step["source"], "corrected": answer})
            waits.append(time.monotonic() - started)
            acknowledged.append(answer)
            if len(acknowledged) >= workers * UNIT_SIZE // 2:
                part_way.set()
        return step.get("code")

    def stored():
        output = gedprep.collect_export(folder / "items.sqlite", folder / "export.jsonl")
        return [json.loads(line) for line in output.read_text().splitlines()]

    server, before_kill, after_kill = Server(manifest), set(), set()
    started = time.monotonic()
    try:
        with ThreadPoolExecutor(workers) as pool:
            codes = pool.map(work, (f"w{number}" for number in range(workers)))
            if kill and part_way.wait(PATIENCE_S):
                server.kill()
                # Read before the restart, so that no retry can make up for a loss.
                before_kill, after_kill = set(acknowledged), {row["corrected"] for row in stored()}
                server.start()
            codes = set(codes) - {None}
    finally:
        server.kill()
    seconds, rows = time.monotonic() - started, stored()
    counts, answers = Counter(row["item"] for row in rows), Counter(row["corrected"] for row in rows)
    return {
        "codes": len(codes),
        "acknowledged": len(acknowledged),
        "acknowledged_before_kill": len(before_kill),
        "lost": len((before_kill - after_kill) | (set(acknowledged) - answers.keys())),
        "stored_twice": answers.total() - len(answers),
        "items_by_submissions": dict(Counter(counts.values()) + Counter({0: items - len(counts)})),
        "seconds": round(seconds, 1),
        "median_submit_s": round(statistics.median(waits), 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=100)
    parser.add_argument("--items", type=int, default=1000)
    parser.add_argument("--no-kill", dest="kill", action="store_false")
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(rush(Path(scratch), **vars(parser.parse_args())), indent=2))
