"""Who works on what. Each method is one transaction, so a rush of workers is served as if one by one."""

import secrets
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gedprep.collect.store import Store
from gedprep.core.errors import GedprepError

# No 0, 1, I or O, which people mistake for each other.
_CODE_CHARACTERS = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"
_CODE_LENGTH = 8
_SENT = ("submitted", "surplus")


class NotYours(Exception):
    """The worker does not hold this item."""


@dataclass(frozen=True)
class Rules:
    unit_size: int = 12
    cap: int = 3
    lease_minutes: float = 30
    max_units: int = 1
    completion_code: str | None = None

    def __post_init__(self) -> None:
        for name in ("unit_size", "cap", "max_units"):
            if not 1 <= getattr(self, name) <= 1_000_000:
                raise GedprepError(f"--{name.replace('_', '-')} must be from 1 to 1,000,000")
        if not self.lease_minutes > 0:
            raise GedprepError("--lease-minutes must be above 0")


@dataclass(frozen=True)
class Answer:
    transcript: str
    corrected: str
    played: bool = False
    # The share of the recording that was played, from 0 to 1.
    heard: float = 0


class Leases:
    """Leases one item at a time, so a worker who walks away holds up one item and not a whole unit."""

    def __init__(self, store: Store, rules: Rules, clock: Callable[[], float] = time.time) -> None:
        self._store, self._rules, self._clock = store, rules, clock
        with store.transaction() as db:
            db.execute("UPDATE study SET cap = ?", [rules.cap])

    def next_step(self, worker: str, *, another_unit: bool = False) -> dict[str, Any]:
        """What the worker's page shows now: an item, the completion code, or that there is no work."""
        with self._store.transaction() as db:
            self._expire_leases(db)
            unit = db.execute("SELECT * FROM units WHERE worker = ? ORDER BY number DESC", [worker]).fetchone()
            if unit is None or (another_unit and unit["code"] and unit["number"] < self._rules.max_units):
                unit = self._open_unit(db, worker, unit["number"] + 1 if unit else 1) or unit
            if unit is None:
                return {"state": "no_work"}
            done = _sent_in_unit(db, worker, unit["number"])
            code = unit["code"]
            if code is None:
                if item := _held_item(db, worker) or self._lease(db, worker, unit["number"]):
                    shown = {"item": item["number"], "source": item["source"], "prompt": item["prompt"]}
                    return {"state": "item", "done": done, "size": unit["size"], "audio": bool(item["audio"]), **shown}
                if not done:
                    return {"state": "no_work"}
                # The work ran out part-way, which is no fault of the worker's.
                code = self._finish(db, worker, unit["number"])
            more = unit["number"] < self._rules.max_units and self._least_covered(db, worker) is not None
            return {"state": "finished", "done": done, "size": unit["size"], "code": code, "more": more}

    def submit(self, worker: str, item: int, answer: Answer) -> None:
        """Store the answer. If the worker has already sent one for this item, the first stands."""
        with self._store.transaction() as db:
            self._expire_leases(db)
            task = _task(db, worker, item)
            if task["state"] in _SENT:
                return
            _check_open(db, task)
            state = "submitted"
            if task["state"] == "expired":
                if task["coverage"] < self._rules.cap:
                    db.execute("UPDATE items SET coverage = coverage + 1 WHERE number = ?", [item])
                else:
                    state = "surplus"
            heard = (answer.transcript, answer.played, answer.heard) if task["audio"] else (task["source"], None, None)
            db.execute(
                "UPDATE tasks SET state = ?, closed_at = ?, corrected = ?, transcript = ?, played = ?, heard = ? "
                "WHERE number = ?",
                [state, self._clock(), answer.corrected, *heard, task["number"]],
            )
            if _sent_in_unit(db, worker, task["unit"]) >= task["size"]:
                self._finish(db, worker, task["unit"])

    def skip(self, worker: str, item: int) -> None:
        """Hand the item back. It does not count towards the worker's unit."""
        with self._store.transaction() as db:
            task = _task(db, worker, item)
            if task["state"] in ("leased", "expired"):
                freed = task["state"] == "leased"
                db.execute(
                    "UPDATE items SET coverage = coverage - ?, skips = skips + 1 WHERE number = ?", [freed, item]
                )
                db.execute(
                    "UPDATE tasks SET state = 'skipped', closed_at = ? WHERE number = ?",
                    [self._clock(), task["number"]],
                )

    def item_given(self, worker: str, item: int) -> sqlite3.Row:
        with self._store.transaction(write=False) as db:
            return _task(db, worker, item)

    def _expire_leases(self, db: sqlite3.Connection) -> None:
        overdue = "SELECT number, item FROM tasks WHERE state = 'leased' AND expires_at <= ?"
        for number, item in db.execute(overdue, [self._clock()]).fetchall():
            db.execute("UPDATE tasks SET state = 'expired' WHERE number = ?", [number])
            db.execute("UPDATE items SET coverage = coverage - 1 WHERE number = ?", [item])

    def _open_unit(self, db: sqlite3.Connection, worker: str, number: int) -> dict[str, Any] | None:
        if self._least_covered(db, worker) is None:
            return None
        unit = {"worker": worker, "number": number, "size": self._rules.unit_size, "code": None}
        db.execute("INSERT INTO units VALUES (:worker, :number, :size, :code)", unit)
        return unit

    def _least_covered(self, db: sqlite3.Connection, worker: str) -> sqlite3.Row | None:
        return db.execute(
            "SELECT * FROM items WHERE listed AND coverage < ? "
            "AND NOT EXISTS (SELECT 1 FROM tasks WHERE worker = ? AND item = items.number) "
            "ORDER BY coverage + skips / 3, skips, shuffle LIMIT 1",
            [self._rules.cap, worker],
        ).fetchone()

    def _lease(self, db: sqlite3.Connection, worker: str, unit: int) -> sqlite3.Row | None:
        if item := self._least_covered(db, worker):
            now = self._clock()
            db.execute(
                "INSERT INTO tasks (worker, unit, item, state, leased_at, expires_at) VALUES (?, ?, ?, 'leased', ?, ?)",
                [worker, unit, item["number"], now, now + 60 * self._rules.lease_minutes],
            )
            db.execute("UPDATE items SET coverage = coverage + 1 WHERE number = ?", [item["number"]])
        return item

    def _finish(self, db: sqlite3.Connection, worker: str, unit: int) -> str:
        code = self._rules.completion_code or "".join(secrets.choice(_CODE_CHARACTERS) for _ in range(_CODE_LENGTH))
        db.execute("UPDATE units SET code = ? WHERE worker = ? AND number = ? AND code IS NULL", [code, worker, unit])
        return code


def _held_item(db: sqlite3.Connection, worker: str) -> sqlite3.Row | None:
    return db.execute(
        "SELECT items.* FROM tasks JOIN items ON item = items.number WHERE worker = ? AND state = 'leased'", [worker]
    ).fetchone()


def _task(db: sqlite3.Connection, worker: str, item: int) -> sqlite3.Row:
    task = db.execute(
        "SELECT tasks.*, size, source, audio, segment_start, segment_end, coverage, listed FROM tasks "
        "JOIN items ON item = items.number JOIN units ON units.worker = tasks.worker AND units.number = unit "
        "WHERE tasks.worker = ? AND item = ?",
        [worker, item],
    ).fetchone()
    if task is None:
        raise NotYours
    return task


def _check_open(db: sqlite3.Connection, task: sqlite3.Row) -> None:
    """A late answer is welcome until the worker has been given another item in its place."""
    later = db.execute("SELECT 1 FROM tasks WHERE worker = ? AND number > ?", [task["worker"], task["number"]])
    if later.fetchall() or task["state"] == "skipped":
        raise NotYours


def _sent_in_unit(db: sqlite3.Connection, worker: str, unit: int) -> int:
    query = "SELECT count(*) FROM tasks WHERE worker = ? AND unit = ? AND state IN (?, ?)"
    return db.execute(query, [worker, unit, *_SENT]).fetchone()[0]
