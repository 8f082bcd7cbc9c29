"""Where a dataset came from, so that it can be opened again from any working directory."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from . import _core
from ._options import Options, Path
from ._storage import DEFAULT, Storage

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_TOKEN = re.compile(r"\\.|::|[{},]", re.DOTALL)


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def is_absolute(path: str) -> bool:
    return os.path.isabs(path) or is_url(path)


def absolute(cwd: str, path: str) -> str:
    return path if is_url(path) else os.path.join(cwd, path)


def as_path(path: Path) -> bytes:
    """Text that can't be read as a reference."""
    text = os.fsencode(path)
    return text if b"://" in text else os.path.join(b".", text)


def _items(pattern: str) -> Iterator[str]:
    start = 0
    for token in _TOKEN.finditer(pattern):
        if token[0] == "::":
            yield pattern[start : token.start()]
            start = token.end()
    yield pattern[start:]


def _alternatives(item: str) -> list[str]:
    """{a,b}c as ac and bc; or nothing, unless it starts with such a group."""
    depth = 0
    cuts = [0]
    for token in _TOKEN.finditer(item) if item.startswith("{") else ():
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth or (depth == 1 and token[0] == ","):
            cuts.append(token.start())
        if not depth:
            break
    words = [item[start + 1 : end] + item[cuts[-1] + 1 :] for start, end in pairwise(cuts)]
    return words if len(words) > 1 else []


def _absolute_pattern(cwd: str, pattern: str) -> str:
    escaped = re.sub(r"([\\{},*?\[@:_])", r"\\\1", cwd)
    items = []
    for item in _items(pattern):
        # Some alternatives of a leading group may be absolute, and others not.
        words = [_absolute_pattern(cwd, word) for word in _alternatives(item)]
        items += words or [absolute(escaped, item)]
    return "::".join(items)


class Source(NamedTuple):
    cwd: str
    """Empty unless the text or the manifest is relative."""
    text: str
    file_format: str | None
    is_pattern: bool = False
    manifest: str | None = None
    storage: Storage = DEFAULT

    def state(self) -> tuple[Any, ...]:
        """Plain values. The storage's options come last, if there are any."""
        return (*self[:5], self.storage.options) if self.storage.options else self[:5]

    @classmethod
    def restore(cls, state: tuple[Any, ...]) -> Source:
        return cls(*state[:5])._replace(storage=Storage(*state[5:]))

    def is_elsewhere(self) -> bool:
        return bool(self.cwd) and self.cwd != os.getcwd()

    def absolute(self) -> Source:
        return self._replace(
            cwd="",
            text=(_absolute_pattern if self.is_pattern else absolute)(self.cwd, self.text),
            manifest=self.manifest and absolute(self.cwd, self.manifest),
        )

    def open(
        self, counted: str | None = None, split_map: tuple[tuple[str, str], ...] = ()
    ) -> object:
        return _core.dataset_open(
            os.fsencode(self.text) if self.is_pattern else as_path(self.text),
            Options(split_map=split_map).handle(
                None, self.file_format, self.manifest, counted=counted, storage=self.storage
            ),
        )
