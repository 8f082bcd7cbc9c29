"""Where a dataset came from, so that it can be opened again from any working directory."""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple

from . import _core
from ._cache import Cache
from ._errors import Code, Error
from ._options import PLAIN, Options, Path, View
from ._storage import DEFAULT, Storage

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def is_absolute(path: str) -> bool:
    return os.path.isabs(path) or is_url(path)


def absolute(cwd: str, path: str) -> str:
    return path if is_url(path) or path.startswith("file:/") else os.path.join(cwd, path)


def as_path(path: Path) -> bytes:
    """Text that can't be read as a reference."""
    text = os.fsencode(path)
    return text if b"://" in text else os.path.join(b".", text)


def _absolute_pattern(cwd: str, pattern: str) -> str:
    return _core.pattern_rebase(os.fsencode(pattern), os.fsencode(cwd))


class Source(NamedTuple):
    cwd: str
    """Empty unless the text or the manifest is relative."""
    text: str
    file_format: str | None
    is_pattern: bool = False
    manifest: str | None = None
    storage: Storage = DEFAULT
    view: View = PLAIN
    paths: tuple[bytes, ...] = ()
    """The files, if they were given as a list. The text is then their directory."""

    def state(self) -> tuple[Any, ...]:
        """Plain values, without the view and paths. The storage's options and cache come last."""
        options, cache = self.storage.options, self.storage.cache_state()
        return (*self[:5], options, *cache) if options or cache else self[:5]

    @classmethod
    def restore(cls, state: tuple[Any, ...]) -> Source:
        return cls(*state[:5])._replace(
            storage=Storage(state[5] if state[5:] else None, Cache(*state[6:]))
        )

    def is_elsewhere(self) -> bool:
        return bool(self.cwd) and self.cwd != os.getcwd()

    def absolute(self) -> Source:
        return self._replace(
            cwd="",
            text=(_absolute_pattern if self.is_pattern else absolute)(self.cwd, self.text),
            manifest=self.manifest and absolute(self.cwd, self.manifest),
            paths=tuple(os.fsencode(absolute(self.cwd, os.fsdecode(path))) for path in self.paths),
        )

    def open(self) -> object:
        lookup = Options().handle(
            None, self.file_format, self.manifest, storage=self.storage, view=self.view
        )
        if self.paths:
            return _core.dataset_open_files(self.paths, lookup)
        text = os.fsencode(self.text) if self.is_pattern else as_path(self.text)
        return _core.dataset_open(text, lookup)

    def reopen(self) -> object:
        """As open(), but an index stays a snapshot if shards were added beside it since."""
        try:
            return self.open()
        except Error as error:
            if error.code != Code.METADATA or self.manifest or self.paths or self.is_pattern:
                raise
            try:
                return self._replace(manifest=os.path.join(self.text, "tfdsname.json")).open()
            except Error:
                raise error from None
