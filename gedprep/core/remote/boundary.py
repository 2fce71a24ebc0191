"""Where addresses become copies, and copies addresses: around each public function, and on the way to a worker."""

import inspect
import io
import os
import pickle
import types
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from pathlib import Path, PurePath
from typing import Any, TypeVar, Union, cast, get_args, get_origin

from gedprep.core.addresses import COPIES, addresses_in, as_addresses, parse_address, place_of, remote_folder
from gedprep.core.remote.sessions import Session, fetched, is_remote, located, named_by_user, session

Function = TypeVar("Function", bound=Callable[..., Any])

_OUTPUTS = ("output", "path")
# These hold names or settings, among which may be addresses. They stay as they are, and are fetched when needed.
_MAY_HOLD_ADDRESSES = ("model", "encoder", "recogniser", "settings", "encoding")
# The session of each table or detector that is still in use, by its `id`.
_behind: dict[int, Session] = {}


@cache
def _wrapped(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        parameters = inspect.signature(function).parameters
        with session() as own:
            inputs: list[Path] = []

            def local(name: str, value: Any) -> Any:
                annotation = parameters[name].annotation if name in parameters else None
                value = _with_copies(value, annotation, own, [] if name in _OUTPUTS else inputs)
                if name in _MAY_HOLD_ADDRESSES:
                    _allow_mentioned(value, own)
                return value

            by_place = [*map(local, parameters, args), *args[len(parameters) :]]
            by_name = {name: local(name, value) for name, value in kwargs.items()}
            for path in inputs:
                fetched(path)
            result = function(*by_place, **by_name)
            if own.hosts and hasattr(result, "__weakref__") and id(result) not in _behind:
                _behind[id(result)] = own.keep()
                weakref.finalize(result, _forget, id(result))
            return as_addresses(result) if own.hosts else result

    return call


def _forget(result: int) -> None:
    if kept := _behind.pop(result, None):
        kept.release()


def takes_addresses(function: Function) -> Function:
    """Let each argument that is annotated as a path be an address. A path in the result is then an address, as text."""
    return cast(Function, _wrapped(function))


def _with_copies(value: Any, annotation: Any, own: Session, copies: list[Path]) -> Any:
    """It follows the annotation, since a list of strings may be sentences, and a sentence may be an address."""
    kinds = _alternatives(annotation)
    if earlier := _behind.get(id(value)):
        for host in earlier.hosts.values():
            own.allow(host.address)
    if isinstance(value, str | os.PathLike):
        if not any(get_origin(kind) is os.PathLike for kind in kinds):
            return value
        if is_remote(path := named_by_user(value)):
            copies.append(path)
        return path if parse_address(value) else value
    container = Mapping if isinstance(value, Mapping) else type(value) in (list, tuple) and Sequence
    if not (inner := [get_args(kind)[-1] for kind in kinds if get_origin(kind) is container]):
        return value
    if isinstance(value, Mapping):
        return {key: _with_copies(item, inner, own, copies) for key, item in value.items()}
    return type(value)(_with_copies(item, inner, own, copies) for item in value)


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) in (Union, types.UnionType):
        annotation = list(get_args(annotation))
    return [kind for each in annotation for kind in _alternatives(each)] if type(annotation) is list else [annotation]


def _allow_mentioned(value: Any, own: Session) -> None:
    for text in value.values() if isinstance(value, Mapping) else [value]:
        for address in addresses_in(text) if isinstance(text, str) else ():
            own.allow(address)


def packed(value: Any, substitutes: Mapping[Path, tuple[Any, ...]]) -> bytes:
    """For a machine that has none of our folders. Unpickled there, a copy's `Path` is that machine's own, fetched.

    A `PurePath` only names a file, and is not fetched. `substitutes` says how to unpickle other paths.
    """
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, each: Any) -> Any:
            if isinstance(each, PurePath) and (place := place_of(each)):
                return _unpacked, (place.parts, isinstance(each, Path))
            return (isinstance(each, Path) and substitutes.get(each)) or super().reducer_override(each)

    Pickler(stream := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getvalue()


def _unpacked(parts: Sequence[str], is_read: bool) -> PurePath:
    path = Path(remote_folder(), COPIES, *parts)
    # The command has checked its inputs, and a folder of results may be unfinished.
    return fetched(path, as_it_stands=True) if is_read else PurePath(located(path))
