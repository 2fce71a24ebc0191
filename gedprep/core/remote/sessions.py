"""Keeping copies and objects alike during one call. On an ordinary path, each function here does the ordinary thing."""

import os
import shutil
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from gedprep.core.addresses import (
    COPIES,
    UNNAMED,
    Address,
    addresses_in,
    keep_secret,
    parse_address,
    place_of,
    remote_folder,
)
from gedprep.core.errors import GedprepError, Interrupted
from gedprep.core.remote.copies import Lease, copies_in, is_current, is_scratch, remove_empty_folders, stamp
from gedprep.core.remote.hosts import Host

LISTING = ".gedprep-files.json"
# It stands in a folder while files are moved in, and stays if that is cut short.
UNFINISHED = ".gedprep-unfinished"


class Session:
    """The hosts that the user has named, and the copies that are known to be up to date."""

    def __init__(self, addresses: Iterable[Address] = ()) -> None:
        self.hosts: dict[tuple[str, ...], Host] = {}
        self.fresh: set[Path] = set()
        self.writable: set[Host] = set()
        for address in addresses:
            self.allow(address)
        self._users = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker may reach the same hosts, and looks at the objects for itself."""
        return Session, ([host.address for host in self.hosts.values()],)

    def allow(self, address: Address) -> None:
        keep_secret(address)
        known = self.hosts.get(name := address.place.parts[:2])
        if not known or (address.login and address.login != known.address.login):
            self.hosts[name] = Host(address)

    @cached_property
    def lease(self) -> Lease:
        return Lease()

    def keep(self) -> "Session":
        """Its copies stay, and its hosts within reach, until each `keep` has had its `release`."""
        self._users += 1
        _live.add(self)
        return self

    def release(self) -> None:
        self._users -= 1
        if not self._users:
            _live.discard(self)
            if "lease" in vars(self):
                self.lease.end()

    @contextmanager
    def entered(self) -> Iterator["Session"]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)


_current: ContextVar[Session | None] = ContextVar("session", default=None)
_live: set[Session] = set()


def current_session() -> Session | None:
    return _current.get()


@contextmanager
def session() -> Iterator[Session]:
    """A call within another shares its session."""
    if outer := _current.get():
        yield outer
        return
    with Session(addresses_in(os.environ.get("GEDPREP_HOSTS", ""))).keep().entered() as new:
        try:
            yield new
        finally:
            for host in new.hosts.values():
                host.disconnect()
            new.release()


_Check = Callable[[Path, Collection[Path]], None]


def _check_finished(path: Path, objects: Collection[Path]) -> None:
    for marker in (each for each in objects if each.name == UNFINISHED):
        raise GedprepError(f"{marker.parent} is unfinished: the run that writes it was stopped, or is still at work")


def _check_ours(output: Path, objects: Collection[Path]) -> None:
    """To look closer at a folder that has no listing would mean fetching it all."""
    visible = (each for each in objects if not each.relative_to(output).parts[0].startswith("."))
    if output not in objects and output / LISTING not in objects and any(visible):
        raise GedprepError(f"{output} exists and holds something else; remove it or choose another output")


def _readable(objects: Collection[Path]) -> set[Path]:
    """A folder is known by its JSON, so without that an unfinished one is not taken for done."""
    unfinished = {each.parent for each in objects if each.name == UNFINISHED}
    hidden = {each for each in objects if each.parent in unfinished and each.suffix == ".json" and each.name != LISTING}
    return {each for each in objects if each not in hidden and each.name != UNFINISHED}


class _Copy(NamedTuple):
    path: Path
    host: Host
    session: Session

    def fetch(self, check: _Check = _check_finished, *, again: bool = False) -> None:
        path, host, session = self
        if not again and not session.fresh.isdisjoint([path, *path.parents]):
            return
        session.lease.hold(path)
        objects = host.listing(path)
        check(path, objects)
        wanted = _readable(objects)
        # An earlier copy may be a file where there is now a folder, or the other way round.
        for stale in [*filter(Path.is_file, path.parents), *(file for file in copies_in(path) if file not in wanted)]:
            stale.unlink(missing_ok=True)
        if path.is_dir() and (path in wanted or (check is _check_ours and not objects)):
            shutil.rmtree(path)
        remove_empty_folders(path)

        def download(file: Path) -> None:
            try:
                host.get(file, draft := session.lease.draft())
                stamp(draft, objects[file])
                file.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

        outdated = {file for file in wanted if not is_current(file, objects[file])}
        for file in wanted - outdated:
            stamp(file, objects[file])
        host.each(download, outdated, "fetching")
        if outdated and host.listing(path) != objects:
            raise Interrupted(f"{path} changed while it was being read; run the command again")
        session.fresh.add(path)

    def check_writable(self) -> None:
        """So that a refusal comes before the work."""
        if self.host.address.query:
            raise GedprepError(f"{self.path}: an address with a query, such as ?name=value, can only be read")
        # Some servers turn an object into a folder, and lose it, when another is written below it.
        if blocking := self.host.object_above(self.path):
            raise GedprepError(f"{self.path} cannot be written, as {blocking} is a file; choose another output")
        if self.host not in self.session.writable:
            self.put_empty(probe := self.scratch("writable"))
            self.host.remove(probe)
            self.session.writable.add(self.host)

    def put_empty(self, target: Path) -> None:
        (empty := self.session.lease.draft()).touch()
        try:
            self.host.put(empty, target, output=self.path)
        finally:
            empty.unlink()

    def scratch(self, word: str) -> Path:
        """A hidden name beside the output or, if that is a whole bucket, within it."""
        is_root = len(self.path.relative_to(remote_folder()).parts) == 3
        return (self.path if is_root else self.path.parent) / f".{self.path.name[:100]}.{word}.tmp"

    def mark_uploaded(self, files: dict[Path, Path]) -> None:
        """Each is an object, and the local file that it was made from, which then need not be fetched."""
        for path, version in self.host.listing(self.path).items():
            if path in files:
                stamp(files[path], version)


def _copy_at(place: PurePath | None) -> _Copy | None:
    """Outside any call, as when a detector first needs a count store, the call that returned it still counts."""
    if place and not is_scratch(place):
        for each in [current] if (current := _current.get()) else list(_live):
            if host := each.hosts.get(place.parts[:2]):
                return _Copy(remote_folder() / COPIES / place, host, each)
    return None


def named_by_user(given: str | os.PathLike[str]) -> Path:
    """The path of an argument, or of an entry in a recipe. Only by this route does a host come within reach."""
    text = os.fspath(given)
    if text.startswith("file://"):
        from urllib.request import url2pathname

        return Path(url2pathname(text.removeprefix("file://").removeprefix("localhost")))
    if "::" in text.partition("?")[0] and "://" in text.partition("::")[2]:
        raise GedprepError(f"{text.partition(':')[0]}:… chains addresses with `::`; give that of the file itself")
    if (address := parse_address(text)) and (current := _current.get()):
        current.allow(address)
    if address and is_scratch(address.place):
        raise GedprepError(f"{located(given)}: names such as this are kept for a run's own scratch files")
    return located(given)


def is_remote(given: str | os.PathLike[str]) -> bool:
    return (place := place_of(given)) is not None and not is_scratch(place)


def located(given: str | os.PathLike[str]) -> Path:
    """Where the file is read and written. Nothing is fetched."""
    if (place := place_of(given)) is None:
        return Path(given)
    return remote_folder() / (COPIES if _copy_at(PurePath(*place.parts[:2])) else UNNAMED) / place


def fetched(given: str | os.PathLike[str], *, again: bool = False, as_it_stands: bool = False) -> Path:
    """The same, with the file or folder up to date. Unless asked `again`, each is looked at once in a call."""
    if copy := _copy_at(place_of(given)):
        copy.fetch((lambda path, objects: None) if as_it_stands else _check_finished, again=again)
    return located(given)


def fetch_all(paths: Iterable[str | os.PathLike[str]]) -> None:
    """Quicker than one by one."""
    copies = [*filter(None, map(_copy_at, map(place_of, paths)))]
    if copies:
        copies[0].fetch()
        copies[0].host.each(_Copy.fetch, copies[1:], "fetching")


def fetch_matches(folder: Path, pattern: str) -> None:
    """So that `folder.glob(pattern)` finds what is there now."""
    if (copy := _copy_at(place_of(folder))) and copy.session.fresh.isdisjoint([copy.path, *copy.path.parents]):
        fetch_all({*copy.host.matches(copy.path, pattern), *copy.path.glob(pattern)})


def fetch_output(output: str | os.PathLike[str]) -> None:
    """Fetch what an output would replace, for the rule on replacing to judge, and see that it can be written."""
    if copy := _copy_at(place_of(output)):
        copy.fetch(_check_ours)
        copy.check_writable()


def publish(draft: Path, output: Path) -> None:
    """Upload a finished file that is about to become `output`."""
    if copy := _copy_at(place_of(output)):
        copy.host.put(draft, copy.path, output=output)
        copy.mark_uploaded({copy.path: draft})


def remove(path: Path) -> None:
    if copy := _copy_at(place_of(path)):
        copy.host.remove(copy.path)
    path.unlink(missing_ok=True)


@contextmanager
def uploading(draft: Path, folder: Path) -> Iterator[Callable[[str], object]]:
    """Yield a function that moves one file, by its name, from `draft` into `folder`.

    A bucket cannot rename a folder. So all is first uploaded under a hidden name, while the earlier output stands;
    the moves are then copies within the bucket, during which the folder is marked, and cannot be read.
    """
    if not (copy := _copy_at(place_of(folder))):
        yield lambda name: (draft / name).replace(folder / name)
        return
    host, incoming = copy.host, copy.scratch("incoming") / uuid.uuid4().hex[:8]
    names = [file.relative_to(draft) for file in copies_in(draft)]

    def clear(uploads: Path = incoming) -> None:
        host.each(host.remove, host.listing(uploads), "clearing")

    def move(name: str) -> None:
        host.move(incoming / name, folder / name)
        (draft / name).replace(folder / name)

    # A stopped run's. If that run is at work on another machine, it finds them gone, and gives way.
    clear(incoming.parent)
    try:
        host.each(lambda name: host.put(draft / name, incoming / name, output=folder), names, "uploading")
        if len(host.listing(incoming)) < len(names):
            raise Interrupted(f"another run is writing {folder}")
        copy.put_empty(folder / UNFINISHED)
        yield move
        host.remove(folder / UNFINISHED)
    except Interrupted:
        # The host would only keep us waiting again. The next run clears up.
        raise
    except BaseException:
        with suppress(Interrupted):
            clear()
        raise
    clear()
    copy.mark_uploaded({folder / name: folder / name for name in names})
