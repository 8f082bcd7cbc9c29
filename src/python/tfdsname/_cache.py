"""The disk cache's arguments, and what tells it one store from another with the same URLs."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ._errors import bad_argument

CacheDir = str | bytes | os.PathLike[str] | os.PathLike[bytes] | None

# Where file systems keep the server that they found by themselves, as from the environment.
_SERVERS = ("_s3.meta.endpoint_url", "base", "account_name", "account_host", "endpoint", "host")


class Cache(NamedTuple):
    """As tfdsname_options_set_cache() takes them. Pickles hold these."""

    dir: bytes | None = None
    limit: int = 0


UNSET = Cache()


def cache_of(folder: CacheDir, limit: int | None) -> Cache:
    if not isinstance(folder, str | bytes | os.PathLike | None):
        raise TypeError(f"cache must be a directory's path, not {folder!r}")
    path = None if folder is None else os.fsencode(folder)
    if path and b"://" not in path:
        path = os.path.join(os.getcwdb(), os.path.expanduser(path))
    if limit is None:
        return Cache(path)
    if isinstance(limit, bool) or not hasattr(limit, "__index__"):
        raise TypeError(f"cache_limit must be a number of bytes, not {limit!r}")
    if not 0 < operator.index(limit) < 1 << 64:
        raise bad_argument(f"cache_limit must be from 1 to 2**64 - 1 bytes, not {limit}")
    if path is None and "TFDSNAME_CACHE" not in os.environ:
        raise bad_argument("cache_limit needs cache or TFDSNAME_CACHE")
    return Cache(path, operator.index(limit))


def _attribute(value: Any, dotted: str) -> Any:
    for name in dotted.split("."):
        value = getattr(value, name, None)
    return value


def _plain(value: Any) -> object:
    """The same in every process, which the repr of a live object is not."""
    if isinstance(value, str | bytes | int | float | os.PathLike | None):
        return value
    if isinstance(value, Mapping):
        return sorted((str(key), _plain(inner)) for key, inner in value.items())
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    kind = f"{type(value).__module__}.{type(value).__qualname__}"
    if not hasattr(value, "storage_options"):
        return kind
    found = [_attribute(value, name) for name in (*_SERVERS, "fs")]
    return [kind, _plain([value.storage_args, value.storage_options, found])]


def origin_of(fs: Any) -> bytes:
    """A file system's class, options and server, once it has connected. It may hold secrets."""
    return ascii(_plain(fs)).encode()
