"""Replacing a folder: only the files that we wrote go, and the rest are kept or refused.

Each folder that we write lists its files, with a hash of those that people edit. Once edited, a file is theirs.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from gedprep.core import remote
from gedprep.core.errors import GedprepError
from gedprep.core.files import Ancestor, apply_umask, output_path, protect_inputs
from gedprep.core.fingerprints import content_hash, fingerprint
from gedprep.core.remote import LISTING
from gedprep.core.scratch import scratch_folder
from gedprep.core.summary import log

_README = "README.md"
# A change to any other file is damage, which writing it again mends.
_EDITABLE = ("", ".md", ".tex", ".txt", ".csv", ".tsv", ".jsonl", ".m2", ".conllu", ".textgrid")


@dataclass(frozen=True)
class FolderKind:
    """A kind of output that is a folder. Call `check` before the work, and write within `writing`."""

    # Stored in the listing, and shown in messages.
    name: str
    # Glob patterns for all that it may write. A user's file that matches one is in the way.
    patterns: Sequence[str]
    # Whether a folder without a listing is of this kind. Its files that match `patterns` are then ours.
    recognises: Callable[[Path], bool]

    def check(self, output: Path, inputs: Iterable[Path | Ancestor] = ()) -> None:
        """Refuse an output that would destroy an input or a user's file."""
        protect_inputs(output, inputs)
        folder = output_path(output)
        if not folder.exists():
            return
        if not self.is_at(folder) and (not folder.is_dir() or any(folder.glob("[!.]*"))):
            raise GedprepError(f"{output} exists and holds something else; remove it or choose another output")
        listed = self._listed(folder)
        for name, sha256 in listed.items():
            check_unedited(output / name, sha256)
        for name in _matching(folder, self.patterns):
            if name not in listed and name != LISTING:
                raise GedprepError(
                    f"{output} holds something else: {name} is no file of an earlier {self.name}, and is in the way; "
                    "move it or choose another output"
                )

    @contextmanager
    def writing(self, output: Path) -> Iterator[Path]:
        """Yield an empty folder. If the block finishes, its files take the place of the earlier output's."""
        folder = output_path(output)
        # Files cannot be moved into a mounted volume from outside it.
        within = folder.is_dir() and (os.path.ismount(folder) or not os.access(folder.parent, os.W_OK))
        with scratch_folder(folder / "new" if within else folder, exclusive=True) as scratch:
            (draft := scratch / "new").mkdir()
            yield draft
            files = {name: _edit_hash(draft / name) for name in _matching(draft, ["**/*"])}
            (draft / LISTING).write_text(json.dumps({"kind": self.name, "files": files}, indent=1) + "\n")
            apply_umask(draft)
            ours = self._replaceable(remote.fetched(folder, again=True, as_it_stands=True))
            if remote.is_remote(folder) or (folder.exists() and not _holds_only(folder, {*ours, LISTING})):
                self._move_in(draft, folder, files, ours)
                return
            if folder.exists():
                folder.rename(scratch / "old")
            draft.rename(folder)

    def is_at(self, folder: Path) -> bool:
        return folder.is_dir() and bool(self._listed(folder))

    def remove(self, folder: Path) -> None:
        """Remove our files, and the folder if that was all."""
        _remove_files(folder, [*self._replaceable(folder), LISTING])
        with suppress(OSError):
            folder.rmdir()

    def unlisted_files(self, folder: Path) -> Iterable[str]:
        """Ours, in a folder that has no listing."""
        return _matching(folder, self.patterns) if self.recognises(folder) else ()

    def _listed(self, folder: Path) -> dict[str, str | None]:
        kind, files = _read_listing(folder)
        if kind is None:
            files = dict.fromkeys(self.unlisted_files(folder))
        elif kind != self.name:
            return {}
        # Neither a link nor a listing from elsewhere may lead us out of the folder.
        inside = [name for name in files if (folder / name).parent.resolve().is_relative_to(folder.resolve())]
        return {name: files[name] for name in inside if not (folder / name).is_dir()}

    def _replaceable(self, folder: Path) -> list[str]:
        """A README whose hash we lack may have been edited, so it is not among them."""
        return [
            name
            for name, sha256 in self._listed(folder).items()
            if not is_edited(folder / name, sha256) and (sha256 or name != _README)
        ]

    def _move_in(self, draft: Path, folder: Path, files: dict[str, str | None], ours: list[str]) -> None:
        """The user's files stay where they are. If we are killed here, old and new files are never mixed."""
        with remote.uploading(draft, folder) as move:
            # Readers open a folder by its JSON, so that goes first and comes last.
            _remove_files(folder, sorted(ours, key=lambda name: not name.endswith(".json")))
            for name in files:
                if (folder / name).exists() and content_hash(folder / name) != content_hash(draft / name):
                    _set_aside(folder / name)
            for name in [LISTING, *sorted(files, key=lambda name: name.endswith(".json"))]:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                move(name)


def is_edited(path: Path, sha256: str | None) -> bool:
    """Whether a file that we wrote with this hash has since been changed by hand."""
    return bool(sha256) and path.is_file() and _edit_hash(path) not in (None, sha256)


def check_unedited(path: Path, sha256: str | None) -> None:
    if is_edited(path, sha256):
        raise GedprepError(f"{path} has been edited since gedprep wrote it; move it or choose another output")


def output_hash(output: Path) -> str:
    """The hash of an output's contents, whatever else a user keeps in its folder."""
    kind, files = _read_listing(output)
    if kind is None:
        return content_hash(output)
    return fingerprint({name: (output / name).is_file() and content_hash(output / name) for name in files})


def _edit_hash(path: Path) -> str | None:
    return content_hash(path) if path.suffix.lower() in _EDITABLE else None


def _read_listing(folder: Path) -> tuple[str | None, dict[str, str | None]]:
    try:
        listing = json.loads((folder / LISTING).read_bytes())
        return listing["kind"], {str(name): sha256 for name, sha256 in listing["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None, {}


def _matching(folder: Path, patterns: Iterable[str]) -> list[str]:
    files = {path for pattern in patterns for path in folder.glob(pattern) if not path.is_dir()}
    return sorted(path.relative_to(folder).as_posix() for path in files)


def _holds_only(folder: Path, names: set[str]) -> bool:
    expected = {folder / part for name in names for part in (Path(name), *Path(name).parents)}
    return all(path in expected for path in folder.rglob("*"))


def _remove_files(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        remote.remove(folder / name)
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()


def _set_aside(path: Path) -> None:
    """For a file that `check` could not refuse, as when it came during the work, which is too dear to throw away."""
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    remote.publish(kept, kept)
    log.warning(f"warning: {path} was in the way, and is now {kept.name}")
