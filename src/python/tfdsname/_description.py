"""A mix's description as JSON, from arguments or from a file. Only the library judges it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._errors import Code, from_note
from ._options import Path
from ._source import as_path, is_url
from ._storage import Storage

Sources = Path | Mapping[Any, float] | Iterable[Path | Mapping[str, Any]]


def _plain(value: Any) -> object:
    """What JSON lacks, such as paths and NumPy's numbers."""
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "__float__"):
        return value.__index__() if hasattr(value, "__index__") else float(value)
    raise TypeError(f"a mix is described by text, paths and numbers, not by {value!r}")


def encode(description: Mapping[str, Any]) -> bytes:
    return os.fsencode(json.dumps(description, ensure_ascii=False, default=_plain))


def _source(given: Any) -> Mapping[str, Any]:
    source = dict(given) if isinstance(given, Mapping) else {"dataset": given}
    # A string may be a reference, but a path object never is.
    if isinstance(path := source.get("dataset"), os.PathLike):
        return {"name": path, **source, "dataset": as_path(path)}
    return source


def from_arguments(sources: Sources, **settings: object) -> bytes:
    if isinstance(sources, Mapping):
        sources = [{"dataset": key, "weight": weight} for key, weight in sources.items()]
    elif isinstance(sources, str | bytes | os.PathLike):
        sources = [sources]
    elif isinstance(sources, set | frozenset) or not isinstance(sources, Iterable):
        # A set has another order in each process.
        raise TypeError(
            f"sources must be a path, a list, or a dict of weights, not {type(sources).__name__}"
        )
    given = {key: value for key, value in settings.items() if value is not None}
    return encode({**given, "sources": list(map(_source, sources))})


def from_file(path: str, storage: Storage, what: str = "the mix") -> bytes:
    try:
        if is_url(path):
            return storage.read_range(path, 0, storage.size(path))
        with open(path, "rb") as file:
            return file.read()
    except Exception as cause:
        code = Code.NOT_FOUND if isinstance(cause, FileNotFoundError) else Code.IO
        message, hint = storage.explain(cause)
        raise from_note((code, f"can't read {what}: {message}", hint, None, None)) from None
