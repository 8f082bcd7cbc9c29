"""What the library's storage callbacks call, and the storage_options that it needs."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from . import _fsspec
from ._cache import UNSET, Cache, origin_of
from ._errors import Code, from_note
from ._transient import is_transient
from ._waiting import CancelledError, wait_for

StorageOptions = Mapping[str, Any] | None
_Result = TypeVar("_Result")

# A stream holds this many bytes at most.
_LARGEST_BLOCK = 8 << 20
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


class Failure(NamedTuple):
    """What a callback's method returns in place of its result."""

    message: str
    hint: str | None = None
    is_transient: bool = False


class Stream:
    """A range of a file. It holds nothing open, so both sides of a fork can go on."""

    def __init__(self, storage: Storage, url: bytes, span: range, version: bytes | None) -> None:
        self._storage, self._url, self._rest = storage, url, span
        self._block = memoryview(b"")
        self.version = version

    def fetch(self) -> Failure | None:
        self._block = memoryview(b"")
        start, count = self._rest.start, min(len(self._rest), _LARGEST_BLOCK)
        wanted = os.fsdecode(self.version) if self.version else None
        answer = self._storage.ask(
            self._url, lambda where: _fsspec.read_range(where, start, count, wanted)
        )
        if isinstance(answer, Failure):
            return answer
        block, found = answer
        self._block = memoryview(block)
        self._rest = self._rest[count:] if len(block) == count else range(0)
        self.version = self.version or (os.fsencode(found) if found else None)
        return None

    def read(self, size: int) -> bytes | Failure:
        if not self._block and self._rest and (failure := self.fetch()):
            return failure
        piece, self._block = self._block[:size], self._block[size:]
        return bytes(piece)


class Storage:
    """Its repr shows no option."""

    def __init__(self, options: StorageOptions = None, cache: Cache = UNSET) -> None:
        if options is not None and not isinstance(options, Mapping):
            raise TypeError(f"storage_options must be a mapping, not {type(options).__name__}")
        self.options: dict[str, Any] = _copy(dict(options or {}))
        self.cache = cache

    def cache_state(self) -> tuple[Any, ...]:
        """What a pickle holds after the options: Cache's fields, or nothing."""
        return () if self.cache == UNSET else tuple(self.cache)

    def __eq__(self, other: object) -> bool:
        return self.options == other.options if isinstance(other, Storage) else NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(self.options))

    def _locate(self, url: bytes) -> _fsspec.Location:
        # Some file systems change the dicts that they are given.
        return _fsspec.locate(os.fsdecode(url), _copy(self.options))

    def ask(self, url: bytes, request: Callable[[_fsspec.Location], _Result]) -> _Result | Failure:
        """It raises only what is not the store's failure, as from a signal's handler."""

        def attempt() -> _Result | Failure:
            try:
                return request(self._locate(url))
            except Exception as cause:
                return Failure(*self.explain(cause), is_transient(cause))

        try:
            return wait_for(attempt)
        except CancelledError:
            return Failure("it was cancelled")

    def entries(self, url: bytes, recursive: bool) -> list[tuple[bytes, int, bytes]] | Failure:
        return self.ask(
            url,
            lambda where: [
                (os.fsencode(path), size, os.fsencode(version) if version else b"")
                for path, size, version in _fsspec.entries(where, recursive)
            ],
        )

    def origin(self, url: bytes) -> bytes | Failure:
        return self.ask(url, lambda where: origin_of(where.fs))

    def open(self, url: bytes, start: int, count: int, version: bytes | None) -> Stream | Failure:
        stream = Stream(self, url, range(start, start + count), version)
        return stream.fetch() or stream

    def size(self, url: str) -> int:
        def request() -> int:
            _, fs, path = self._locate(os.fsencode(url))
            fs.invalidate_cache(path)
            return int(fs.size(path))

        return wait_for(request)

    def read_range(self, url: str, start: int, count: int) -> bytes:
        encoded = os.fsencode(url)
        return wait_for(lambda: _fsspec.read_range(self._locate(encoded), start, count))[0]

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
