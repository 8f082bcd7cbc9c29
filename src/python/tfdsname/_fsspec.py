"""Listing and reading URLs with fsspec, which is imported at the first one."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import unquote

from . import _fork
from ._transient import is_transient

Entry = tuple[str, int, str | None]
"""A relative path, which ends in a slash for a directory, a size, and a version."""

NO_CHAINS = (
    "URLs can't be chained with ::",
    "name the inner URL in storage_options, as fo or target_protocol",
)

# Their find() is one listing. The general one passes over directories that it can't read.
_FLAT_PROTOCOLS = ("s3", "s3a", "gs", "gcs")
# Their listings are the links in a page, which a server need not have.
_WEB_PROTOCOLS = ("http", "https")
# The keys under which stores give what changes with a file's bytes, the most exact first.
_TIME_KEYS = ("mtime", "LastModified", "last_modified", "modificationTime", "modify")
_VERSION_KEYS = ("ETag", "generation", "etag", "blob_id", "sha", *_TIME_KEYS)
# As many as the library's requests at once. s3fs would allow 10.
_CONNECTIONS = 32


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


def _is_s3fs(kind: Any) -> bool:
    """Also false for a subclass that reads in its own way."""
    is_own = getattr(getattr(kind, "_cat_file", None), "__module__", None) == "s3fs.core"
    return is_own and kind.cat_file.__module__.partition(".")[0] in ("fsspec", "s3fs")


def locate(url: str, options: dict[str, Any]) -> Location:
    """As fsspec's url_to_fs(), which would cut a file's name at "::"."""
    protocol = url.partition("://")[0]
    kind = _class_of(protocol)
    if re.search(r"::\w+:/", url):
        raise UnusableError(*NO_CHAINS)
    options = {**kind._get_kwargs_from_urls(url), **options}
    if _is_s3fs(kind):
        given = _fsspec().config.apply_config(kind, options).get("config_kwargs") or {}
        options["config_kwargs"] = {"max_pool_connections": _CONNECTIONS, **given}
    fs = kind(**options)
    _fork.protect(fs)
    return Location(protocol, fs, fs._strip_protocol(url))


def _forget_listings(fs: Any) -> None:
    while isinstance(fs, _fsspec().AbstractFileSystem):
        fs.invalidate_cache()
        fs = getattr(fs, "fs", None)  # the one that it wraps


def _is_web(fs: Any) -> bool:
    protocols = [fs.protocol] if isinstance(fs.protocol, str) else fs.protocol
    return any(protocol in _WEB_PROTOCOLS for protocol in protocols)


def _version(info: Mapping[str, Any], keys: tuple[str, ...] = _VERSION_KEYS) -> str | None:
    for key in keys:
        if not (value := info.get(key)):
            continue
        if isinstance(value, datetime):
            # S3 lists fractions of a second, but leaves them out of its headers.
            value = int(value.timestamp()) if key == "LastModified" else value.timestamp()
        if text := str(value).strip('"'):
            return f"{key}:{text}"
    return None


def _version_keys(fs: Any) -> tuple[str, ...]:
    """In memory, each write creates a file anew."""
    is_memory = type(fs).__module__ == "fsspec.implementations.memory"
    return ("created",) if is_memory else _VERSION_KEYS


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
            yield f"{above}{name}/", 0, None
            if recursive:
                yield from _walk(fs, info["name"], True, f"{above}{name}/")
        elif info["type"] == "file":
            if info.get("size") is None:
                raise OSError(f"the store does not give the size of {above}{name}")
            yield above + name, int(info["size"]), _version(info, _version_keys(fs))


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
        (
            name[len(start) :].removesuffix("/") + "/" * _is_dir(name, info),
            int(info["size"] or 0),
            _version(info),
        )
        for name, info in below.items()
    ]


def _is_dir(name: str, info: dict[str, Any]) -> bool:
    return name.endswith("/") or info["type"] == "directory"


def entries(where: Location, recursive: bool) -> list[Entry]:
    """What is there now. Where nothing is there are none; a place that can't be read raises."""
    protocol, fs, path = where
    _forget_listings(fs)
    found = _find(fs, path) if recursive and protocol in _FLAT_PROTOCOLS else None
    found = list(_walk(fs, path, recursive)) if found is None else found
    _forget_listings(fs)
    return found


async def _get_object(fs: Any, path: str, start: int, count: int) -> tuple[bytes, dict[str, Any]]:
    """As s3fs's cat_file(), which drops the headers that tell the version."""
    bucket, key, version_id = fs.split_path(path)
    more = {**fs.req_kw, **({"VersionId": version_id} if version_id else {})}
    span = f"bytes={start}-{start + count - 1}"
    answer = await fs._call_s3("get_object", Bucket=bucket, Key=key, Range=span, **more)
    try:
        return await answer["Body"].read(), answer
    finally:
        answer["Body"].close()


def _fetch(fs: Any, path: str, start: int, count: int) -> tuple[bytes, dict[str, Any] | None]:
    """The bytes, and what the same answer says of the file."""
    if _is_s3fs(type(fs)):
        sync = importlib.import_module("fsspec.asyn").sync
        block, answer = sync(fs.loop, _get_object, fs, path, start, count)
        return block, answer
    # The general cat_file() opens a buffered file, which would read megabytes ahead.
    is_general = type(fs).cat_file is _fsspec().AbstractFileSystem.cat_file and not fs.async_impl
    more = {"cache_type": "none"} if is_general else {}
    return bytes(fs.cat_file(path, start=start, end=start + count, **more)), None


def _fresh_info(fs: Any, path: str) -> dict[str, Any]:
    _forget_listings(fs)
    # The general info() lists the whole directory.
    is_general = type(fs).info is _fsspec().AbstractFileSystem.info
    listed = _ls(fs, path) if is_general else None
    return dict(listed[0] if listed else fs.info(path))


def _is_still_listed(where: Location, version: str) -> bool:
    """A store may round a time in one way in listings, and in another for a single file."""
    name = where.path.rpartition("/")[2]
    found = entries(where._replace(path=where.fs._parent(where.path)), False)
    return any((path, listed) == (name, version) for path, _, listed in found)


def read_range(
    where: Location, start: int, count: int, version: str | None = None
) -> tuple[bytes, str | None]:
    """The bytes and their version, if that is known. Fails unless the file has `version`."""
    _, fs, path = where
    try:
        block, info = _fetch(fs, path, start, count)
    except Exception as cause:
        # Stores refuse a range that starts at the end, as any of an empty file does.
        with suppress(Exception):
            if not is_transient(cause) and _fresh_info(fs, path)["size"] <= start:
                return b"", version
        raise
    if len(block) > count:
        raise OSError("the store ignores requests for a range of bytes")
    if version is None:
        return block, _version(info or {})
    # If the file has the version after the read, it had it during the read.
    key = version.partition(":")[0]
    found = _version(info or _fresh_info(fs, path), (key,))
    if found not in (version, None) and not (
        key in _TIME_KEYS and _is_still_listed(where, version)
    ):
        raise UnusableError(
            "it changed while it was being read", "start again once nothing writes to it"
        )
    return block, version
