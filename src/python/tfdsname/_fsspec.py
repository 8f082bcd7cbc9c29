"""Listing and reading URLs with fsspec, which is imported at the first one."""

from __future__ import annotations

import importlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from . import _fork

Entry = tuple[str, int]
"""A relative path, which ends in a slash for a directory, and a size."""

NO_CHAINS = (
    "URLs can't be chained with ::",
    "name the inner URL in storage_options, as fo or target_protocol",
)

# Their find() is one listing. The general one passes over directories that it can't read.
_FLAT_PROTOCOLS = ("s3", "s3a", "gs", "gcs")
# Their listings are the links in a page, which a server need not have.
_WEB_PROTOCOLS = ("http", "https")
# A footer costs one small request, and a long read few large ones.
_FIRST_BLOCK, _GROWTH, _LARGEST_BLOCK = 64 << 10, 4, 8 << 20


class UnusableError(Exception):
    """A URL is of no use as it is. The arguments are a message and a hint."""


class Location(NamedTuple):
    protocol: str
    fs: Any
    path: str


def _fsspec() -> Any:
    return importlib.import_module("fsspec")


def _class_of(protocol: str) -> Any:
    lack = f"there is no storage for {protocol}://"
    try:
        fsspec = _fsspec()
    except ImportError:
        hint = "pip install fsspec, and the store's own package, such as s3fs, gcsfs or adlfs"
        raise UnusableError(lack, hint) from None
    try:
        return fsspec.get_filesystem_class(protocol)
    except ImportError as cause:
        hint = cause.args[0] if cause.args and cause.args[0] else "install its fsspec package"
        raise UnusableError(f"{lack} ({cause.__cause__ or cause})", str(hint)) from None
    except ValueError:
        hint = "fsspec does not know it; check the spelling, or install the package that adds it"
        raise UnusableError(lack, hint) from None


def locate(url: str, options: dict[str, Any]) -> Location:
    """As fsspec's url_to_fs(), which would cut a file's name at "::"."""
    protocol = url.partition("://")[0]
    kind = _class_of(protocol)
    if re.search(r"::\w+:/", url):
        raise UnusableError(*NO_CHAINS)
    fs = kind(**{**kind._get_kwargs_from_urls(url), **options})
    _fork.protect(fs)
    return Location(protocol, fs, fs._strip_protocol(url))


def _forget_listings(fs: Any) -> None:
    while isinstance(fs, _fsspec().AbstractFileSystem):
        fs.invalidate_cache()
        fs = getattr(fs, "fs", None)  # the one that it wraps


def _is_web(fs: Any) -> bool:
    protocols = [fs.protocol] if isinstance(fs.protocol, str) else fs.protocol
    return any(protocol in _WEB_PROTOCOLS for protocol in protocols)


def _ls(fs: Any, path: str) -> list[dict[str, Any]] | None:
    try:
        return list(fs.ls(path, detail=True))
    except (FileNotFoundError, NotADirectoryError):
        return None


def _is_known_empty(fs: Any, url: str, has_page: bool) -> bool:
    """Whether a listing further up bears out that a URL without links has nothing below it."""
    url = url.rstrip("/")
    while url.count("/") > 2:
        parent = url.rpartition("/")[0]
        if listed := _ls(fs, parent + "/"):
            is_named = any(unquote(info["name"]).rstrip("/") == unquote(url) for info in listed)
            # A site's home page has links too, so what they leave out may still be there.
            return has_page if is_named else not has_page and parent.count("/") > 2
        url, has_page = parent, listed is not None
    return False


def _children(fs: Any, path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    listed = _ls(fs, path)
    if not listed and _is_web(fs) and not _is_known_empty(fs, path, listed is not None):
        raise UnusableError(
            "the server gives no listing there, so it can't be known which files it has",
            "check the URL; if the server lists no directories, download the files first",
        )
    for info in listed or []:
        name = info["name"]
        # That is how a file, or a directory's marker, is listed.
        if name.strip("/") == path.strip("/"):
            continue
        if info["type"] != "directory" and (info["type"] != "file" or info.get("size") is None):
            try:
                info = {**fs.info(name), "name": name}
            except FileNotFoundError as error:
                # Over HTTP, fsspec calls every failure so, and gives the real one as the cause.
                if error.__cause__ and _is_web(fs) and getattr(error.__cause__, "status", 0) != 404:
                    raise error.__cause__ from None
                continue  # a link that leads nowhere
        yield name.rstrip("/").rpartition("/")[2], info


def _walk(fs: Any, path: str, recursive: bool, above: str = "") -> Iterator[Entry]:
    for name, info in _children(fs, path):
        if info["type"] == "directory":
            yield f"{above}{name}/", 0
            if recursive:
                yield from _walk(fs, info["name"], True, f"{above}{name}/")
        elif info["type"] == "file":
            if info.get("size") is None:
                raise OSError(f"the store does not give the size of {above}{name}")
            yield above + name, int(info["size"])


def _find(fs: Any, path: str) -> list[Entry] | None:
    """None if the store spells the directory in another way."""
    try:
        found = fs.find(path, detail=True)
    except FileNotFoundError:
        return []
    start = path.rstrip("/") + "/"
    below = {name: info for name, info in found.items() if name not in (start, start[:-1])}
    if not all(name.startswith(start) for name in below):
        return None
    return [
        (name[len(start) :].removesuffix("/") + "/" * _is_dir(name, info), int(info["size"] or 0))
        for name, info in below.items()
    ]


def _is_dir(name: str, info: dict[str, Any]) -> bool:
    return name.endswith("/") or info["type"] == "directory"


def entries(where: Location, recursive: bool) -> list[Entry]:
    """What is there now. Where nothing is there are none; a place that can't be read raises."""
    protocol, fs, path = where
    _forget_listings(fs)
    found = _find(fs, path) if recursive and protocol in _FLAT_PROTOCOLS else None
    return list(_walk(fs, path, recursive)) if found is None else found


def read_range(where: Location, start: int, count: int) -> bytes:
    _, fs, path = where
    # The general cat_file() opens a buffered file, which would read megabytes ahead.
    is_general = type(fs).cat_file is _fsspec().AbstractFileSystem.cat_file and not fs.async_impl
    more = {"cache_type": "none"} if is_general else {}
    try:
        block = bytes(fs.cat_file(path, start=start, end=start + count, **more))
    except Exception:
        # Stores refuse a range that starts at the end, as any of an empty file does.
        with suppress(Exception):
            if fs.size(path) == start:
                return b""
        raise
    if len(block) > count:
        raise OSError("the store ignores requests for a range of bytes")
    return block


class Stream:
    """A file from an offset on. It holds nothing open, so both sides of a fork can go on."""

    def __init__(self, find: Callable[[], Location], offset: int) -> None:
        self._find = find
        self._where, self._process = find(), os.getpid()
        self._next: int | None = offset
        self._step = _FIRST_BLOCK
        self._block = memoryview(b"")

    def _fetch(self, start: int) -> None:
        if self._process != os.getpid():
            self._where, self._process = self._find(), os.getpid()
        self._block = memoryview(b"")
        # One more byte shows whether the file goes on.
        block = read_range(self._where, start, self._step + 1)
        self._block = memoryview(block)[: self._step]
        self._next = start + self._step if len(block) > self._step else None
        self._step = min(self._step * _GROWTH, _LARGEST_BLOCK)

    def read(self, size: int) -> bytes:
        if not self._block and self._next is not None:
            self._fetch(self._next)
        piece, self._block = self._block[:size], self._block[size:]
        return bytes(piece)
