"""One bucket or server, through fsspec. Its objects go by the paths of their copies, and a failure is one line."""

import glob
import os
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from gedprep.core.addresses import COPIES, WEB, Address, remote_folder
from gedprep.core.errors import GedprepError, Interrupted, require_extra
from gedprep.core.remote.copies import is_scratch
from gedprep.core.summary import progress

_THREADS = 8
# The libraries' own patience runs to minutes.
_ATTEMPTS, _SILENCE_S = 3, 10
# These change with the contents. A time is too coarse, so an object that has none of them is fetched every time.
_VERSION_FIELDS = ("ETag", "etag", "blob_id")
_REFUSED = "access is refused; check the credentials, and what they allow"
# By a part of the error's type or code. The libraries' messages may quote credentials, so none is passed on.
_CAUSES = {
    "NoSuchBucket": "there is no such bucket",
    "Credential": "no usable credentials were found",
    "ProfileNotFound": "there is no such profile in the AWS configuration",
    "Permission": _REFUSED,
    "401": _REFUSED,
    "403": _REFUSED,
    "SSL": "the server's certificate is not trusted",
    "Timeout": "the server does not answer",
    "Connect": "the connection failed or was dropped",
    "Disconnected": "the connection failed or was dropped",
    "Payload": "the connection failed or was dropped",
}


class Host:
    def __init__(self, address: Address) -> None:
        self.address = address

    @property
    def _root(self) -> Path:
        """A host may outlive a change of the cache folder."""
        return Path(remote_folder(), COPIES, *self.address.place.parts[:2])

    def listing(self, path: Path) -> dict[Path, str | None]:
        """The object, or the objects below the folder, each with its version. A query opens one object alone."""
        if self.address.query and path.relative_to(self._root) != PurePath(self.address.key):
            return {}
        with self._failing(path):
            try:
                info = self._files.info(key := self._key(path))
            except FileNotFoundError as error:
                if _cause(error):
                    raise
                return {}
            if info["type"] != "directory":
                return {path: _version(info)}
            found = self._files.find(key, detail=True)
        return {
            self._below(path, name): _version(info)
            for name, info in found.items()
            if not name.endswith("/") and not is_scratch(self._below(path, name).relative_to(path))
        }

    def object_above(self, path: Path) -> Path | None:
        """An object that stands where one of the path's folders should be."""
        folders = () if self.address.scheme in WEB else (each for each in path.parents if self._root in each.parents)
        with self._failing(path):
            return next((folder for folder in folders if self._files.isfile(self._key(folder))), None)

    def matches(self, folder: Path, pattern: str) -> list[Path]:
        if self.address.scheme in WEB:
            return []
        with self._failing(folder):
            names = self._files.glob(f"{glob.escape(self._key(folder).rstrip('/'))}/{pattern}")
        return [self._below(folder, name) for name in names]

    def get(self, path: Path, target: Path) -> None:
        with self._failing(path):
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    self._files.get_file(self._key(path), str(target))
                    break
                except Exception:
                    # The libraries repeat a request that fails, but not a download that breaks off.
                    if not (attempts_left and target.exists()):
                        raise
                    target.unlink()

    def put(self, source: Path, path: Path, *, output: Path) -> None:
        """An object appears whole. Where there are real files, as with SFTP, it takes a rename to make it so."""
        with self._failing(output):
            if self.address.scheme in WEB:
                raise NotImplementedError
            if not self._renames:
                self._files.put_file(str(source), self._key(path))
                return
            draft = self._key(path.with_name(f".{path.name}.arriving.tmp"))
            self._files.makedirs(self._key(path.parent), exist_ok=True)
            self._files.put_file(str(source), draft)
            self.remove(path)
            self._files.mv(draft, self._key(path))

    def move(self, source: Path, path: Path) -> None:
        """`source` may stay."""
        with self._failing(path):
            if self._renames:
                self._files.makedirs(self._key(path.parent), exist_ok=True)
                self.remove(path)
            (self._files.mv if self._renames else self._files.cp_file)(self._key(source), self._key(path))

    def remove(self, path: Path) -> None:
        with self._failing(path), suppress(FileNotFoundError):
            self._files.rm_file(self._key(path))

    def each(self, action: Callable[[Any], object], items: Collection[Any], description: str) -> None:
        """Several at once, where the library allows it."""
        if len(items) < 2:
            list(map(action, items))
            return
        with self._failing(self._root):
            pool = ThreadPoolExecutor(_THREADS if self._files.async_impl else 1)
        try:
            list(progress(description, pool.map(action, items), total=len(items), unit="files"))
        finally:
            pool.shutdown(cancel_futures=True)

    def disconnect(self) -> None:
        self.__dict__.pop("_files", None)

    @cached_property
    def _files(self) -> Any:
        scheme = self.address.scheme
        require_extra("remote", "fsspec", *{"s3": ["s3fs"], "hf": ["huggingface_hub"]}.get(scheme, []))
        import fsspec

        if scheme not in fsspec.available_protocols() and scheme not in fsspec.registry:
            raise GedprepError(f"fsspec knows no {scheme}:// addresses")
        try:
            files, key = fsspec.url_to_fs(self._url(self._root), skip_instance_cache=True, **self._options())
        except ImportError as error:
            # It says what to install.
            raise GedprepError(str(error).splitlines()[0]) from None
        if self.address.login and self.address.login in key and scheme not in WEB:
            raise GedprepError(f"{scheme}:// takes its credentials from the environment, not from the address")
        if scheme == "s3":
            # botocore retries already.
            files.retries = 1
        return files

    def _options(self) -> dict[str, Any]:
        """Ours, where the user's configuration of fsspec has none."""
        import fsspec

        theirs = fsspec.config.conf.get(self.address.scheme, {})
        if self.address.scheme in WEB:
            require_extra("remote", "aiohttp")
            import aiohttp

            timeout = aiohttp.ClientTimeout(sock_connect=_SILENCE_S, sock_read=_SILENCE_S)
            client = {"timeout": timeout, "trust_env": True} | theirs.get("client_kwargs", {})
            # A signature covers the address as it is written.
            return {"client_kwargs": client, "encoded": bool(self.address.query)}
        if self.address.scheme != "s3":
            return {"use_listings_cache": False}
        retries = {} if "AWS_MAX_ATTEMPTS" in os.environ else {"total_max_attempts": _ATTEMPTS}
        config = {"retries": {"mode": "standard", **retries}, "read_timeout": _SILENCE_S}
        return {"use_listings_cache": False, "config_kwargs": config | theirs.get("config_kwargs", {})}

    @property
    def _renames(self) -> bool:
        from fsspec import AbstractFileSystem

        return type(self._files).mv is not AbstractFileSystem.mv

    def _url(self, path: Path) -> str:
        scheme, login, host = self.address.scheme, self.address.login, self.address.host
        return f"{scheme}://{login}{host}/{'/'.join(path.relative_to(self._root).parts)}{self.address.query}"

    def _key(self, path: Path) -> str:
        return self._files._strip_protocol(self._url(path))

    def _below(self, folder: Path, name: str) -> Path:
        rest = PurePath(name.strip("/").removeprefix(self._key(folder).strip("/")).lstrip("/"))
        if ".." in rest.parts or rest.anchor:
            raise GedprepError(f"{folder}: holds an object whose name leads out of it, {rest}")
        return folder / rest

    @contextmanager
    def _failing(self, path: Path) -> Iterator[None]:
        try:
            yield
        except Interrupted:
            raise
        except Exception as error:
            if isinstance(error, GedprepError):
                cause = str(error)
            elif isinstance(error, NotImplementedError):
                cause = "nothing can be written to this kind of address"
            elif not (cause := _cause(error)):
                number = error.errno if isinstance(error, OSError) else None
                cause = os.strerror(number) if number else f"the request failed ({type(error).__name__})"
            raise Interrupted(f"{path}: {cause}") from None


def _version(info: dict[str, Any]) -> str | None:
    tag = next(filter(None, map(info.get, _VERSION_FIELDS)), None)
    return tag and f"{str(tag).strip(chr(34))} {info['size']}"


def _cause(error: BaseException | None) -> str:
    """The libraries wrap errors in others, and on the web call every failure a missing file."""
    signs, status = "", None
    while error:
        response = getattr(error, "response", None)
        code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
        status = getattr(error, "status", None) or getattr(response, "status_code", None) or status
        signs += f"{type(error).__name__} {code} {status} "
        error = error.__cause__
    otherwise = f"the server answers with status {status}" if status not in (None, 404) else ""
    return next((cause for sign, cause in _CAUSES.items() if sign in signs), otherwise)
