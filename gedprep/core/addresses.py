"""Addresses such as `s3://bucket/key`, and the paths of their local copies. Each can be read from the other."""

import hashlib
import os
import posixpath
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import platformdirs

# Nothing is ever stored under UNNAMED, so a file on a host that the user did not name is simply not there.
COPIES, UNNAMED = "copies", "unnamed"
WEB = ("http", "https")

# `Path` drops one of the slashes. A secret key may hold slashes, where a port has only digits.
_ADDRESS = re.compile(
    r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]+)://?(?P<user>[^/?]*@|[^/?:@\[]*:(?!\d+/)[^?]*?@)?(?P<rest>.*)", re.DOTALL
)
_ALIASES = {"s3a": "s3", "gcs": "gs"}
# Each with what is shown in its place.
_secrets: dict[str, str] = {}


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    key: str
    # As in `user:password@` and `?signature=…`.
    login: str = field(repr=False)
    query: str = field(repr=False)

    @property
    def place(self) -> PurePath:
        """Where its copy stands among the others. A query may choose the contents, so its hash is a part."""
        tag = f"~{hashlib.sha256(self.query.encode()).hexdigest()[:16]}" if self.query else ""
        return PurePath(self.scheme + tag, self.host.replace(":", "%3A") or "%00", self.key)


def parse_address(given: object) -> Address | None:
    text = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(text, str) or not (match := _ADDRESS.fullmatch(text)):
        return None
    scheme, login, rest = match["scheme"].lower(), match["user"] or "", match["rest"]
    # A name alone is no secret in `abfs://container@account` or `sftp://user@host`.
    if ":" not in login and scheme not in WEB:
        login, rest = "", login + rest
    # Elsewhere than on the web, `?` may be a pattern's.
    query = found[0] if (found := re.search(r"\?.*" if scheme in WEB else r"\?[\w-]+=.*", rest, re.DOTALL)) else ""
    rest = rest.removesuffix(query)
    host, _, key = rest.partition("/")
    # No key may lead out of its host's folder.
    key = posixpath.normpath("/" + key.replace(os.sep, "/").lstrip("/"))[1:]
    return Address(_ALIASES.get(scheme, scheme), "" if host in (".", "..") else host, key, login, query)


def addresses_in(text: str) -> list[Address]:
    """As in `NAME=s3://bucket/store` or `flair:s3://bucket/a,s3://bucket/b`."""
    found = re.findall(r"[A-Za-z][A-Za-z0-9+.-]+://(?:(?![, ]+\w+://).)*", text)
    return [*filter(None, map(parse_address, found))]


def keep_secret(address: Address) -> None:
    """From now on `as_addresses` removes its credentials, wherever they turn up."""
    if address.login:
        _secrets[f"/{address.login}{address.host}"] = f"/{address.host}"
    if address.query:
        name = posixpath.basename(address.key) or address.host
        _secrets[name + address.query] = name


def cache_folder() -> Path:
    return Path(os.environ.get("GEDPREP_CACHE") or platformdirs.user_cache_dir("gedprep"))


def remote_folder() -> Path:
    """Each user has one, as a cache may be shared."""
    return _remote_folder(os.environ.get("GEDPREP_CACHE"))[0]


@cache
def _remote_folder(setting: str | None) -> tuple[Path, re.Pattern[str]]:
    folder = (cache_folder() / f"remote-{os.getuid() if hasattr(os, 'getuid') else 'user'}").resolve()
    rest = rf"[/\\](?:{COPIES}|{UNNAMED})[/\\]([a-z0-9+.-]+)(?:~\w+)?[/\\]([^/\\\s]+)"
    return folder, re.compile(re.escape(str(folder)) + rest)


def place_of(given: str | os.PathLike[str]) -> PurePath | None:
    """`Address.place`, of an address or of its copy. None for an ordinary path."""
    if address := parse_address(given):
        return address.place
    folder, path = remote_folder(), os.fspath(given)
    if not path.startswith(f"{folder}{os.sep}"):
        return None
    parts = PurePath(os.path.relpath(path, folder)).parts
    return PurePath(*parts[1:]) if len(parts) > 2 and parts[0] in (COPIES, UNNAMED) else None


def as_addresses(value: Any) -> Any:
    """Text, a path, or dicts and lists of them, with addresses in place of copies and without credentials."""
    if isinstance(value, PurePath):
        return as_addresses(str(remote_folder() / COPIES / place)) if (place := place_of(value)) else value
    if isinstance(value, str):
        folder, copy = _remote_folder(os.environ.get("GEDPREP_CACHE"))
        if str(folder) in value:
            is_path = copy.match(value)
            value = copy.sub(_address_of, value).replace(os.sep, "/" if is_path else os.sep)
        for secret, shown in list(_secrets.items()):
            value = value.replace(secret, shown) if secret in value else value
        return value
    if type(value) is dict:
        return {as_addresses(key): as_addresses(item) for key, item in value.items()}
    return type(value)(map(as_addresses, value)) if type(value) in (list, tuple) else value


def _address_of(copy: re.Match[str]) -> str:
    return f"{copy[1]}://{copy[2].replace('%3A', ':').replace('%00', '')}"
