"""What the library's storage callbacks call, and the storage_options that it needs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from . import _fsspec
from ._errors import Code, from_note

StorageOptions = Mapping[str, Any] | None

# Every other option may be a secret. A shorter value would match ordinary words.
_PUBLIC_KEY = r"endpoint(_url)?|host|region(_name)?|(target_)?protocol|profile|fo|path"
_SHORTEST_SECRET = 6
_SECRET_IN_URL = r"(?<=://)[^/@\s:]*:[^/\s]*(?=@)|(?<=\?)[^\s'\"=]+=[^\s'\"]*"
_CHAIN = rb"((simple|file|block)cache|(zip|tar|dir)://.*?)::(?!(zip|tar|dir):)\w+://"


def refuse_chain(target: bytes) -> None:
    """As a pattern, one of fsspec's chained URLs would name other files."""
    if b"::" in target and re.match(_CHAIN, target):
        raise from_note((Code.IO, *_fsspec.NO_CHAINS, None, None))


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            if not re.fullmatch(_PUBLIC_KEY, str(key)):
                yield from _secrets(inner)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _secrets(inner)
    elif isinstance(value, str) and len(value) >= _SHORTEST_SECRET:
        yield value


def _copy(value: Any) -> Any:
    """Sessions and other live objects are shared."""
    return {key: _copy(inner) for key, inner in value.items()} if type(value) is dict else value


class Storage:
    """Its repr shows no option."""

    def __init__(self, options: StorageOptions = None) -> None:
        if options is not None and not isinstance(options, Mapping):
            raise TypeError(f"storage_options must be a mapping, not {type(options).__name__}")
        self.options: dict[str, Any] = _copy(dict(options or {}))

    def __eq__(self, other: object) -> bool:
        return self.options == other.options if isinstance(other, Storage) else NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(self.options))

    def _locate(self, url: bytes) -> _fsspec.Location:
        # Some file systems change the dicts that they are given.
        return _fsspec.locate(os.fsdecode(url), _copy(self.options))

    def entries(self, url: bytes, recursive: bool) -> list[tuple[bytes, int]]:
        found = _fsspec.entries(self._locate(url), recursive)
        return [(os.fsencode(path), size) for path, size in found]

    def open(self, url: bytes, offset: int) -> _fsspec.Stream:
        return _fsspec.Stream(lambda: self._locate(url), offset)

    def size(self, url: str) -> int:
        _, fs, path = self._locate(os.fsencode(url))
        fs.invalidate_cache(path)
        return int(fs.size(path))

    def read_range(self, url: str, start: int, count: int) -> bytes:
        return _fsspec.read_range(self._locate(os.fsencode(url)), start, count)

    def explain(self, cause: Exception) -> tuple[str, str | None]:
        """A message and a hint."""
        if isinstance(cause, _fsspec.UnusableError):
            message, hint = cause.args
        else:
            message, hint = f"{type(cause).__name__}: {cause}".removesuffix(": "), None
        for secret in sorted(_secrets(self.options), key=len, reverse=True):
            message = message.replace(secret, "***")
        message = " ".join(re.sub(_SECRET_IN_URL, "***", message).replace("\0", " ").split())
        return message.encode(errors="backslashreplace").decode(), hint


DEFAULT = Storage()
