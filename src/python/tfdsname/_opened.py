"""The C handles behind one Dataset.

A handle never changes, so counting footers opens another. Every later handle, here or after
unpickling, is held to what the earlier ones showed.
"""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from . import _core
from ._errors import Code, Error, from_note
from ._options import Options
from ._source import Source, absolute, is_url

SplitRow = tuple[str, int, int | None, int | None]


class Description(NamedTuple):
    dir: str
    name: str | None
    config: str | None
    version: str | None
    file_format: str
    layout: str
    splits: list[SplitRow]


def describe(handle: object) -> Description:
    return Description(*_core.dataset_describe(handle))


def _digest(values: Iterable[object]) -> int:
    return zlib.crc32(ascii(list(values)).encode())


def _size(path: str) -> int | None:
    try:
        return None if is_url(path) else os.stat(path).st_size
    except OSError:
        return None


def _only(split: str) -> tuple[str, object]:
    """An expression and options for one split, whose own name may be no expression."""
    return "it", Options(split_map=(("it", split),)).handle()


class Opened:
    def __init__(self, source: Source, handle: object) -> None:
        self.source = source
        self.handle = handle
        self.description = describe(handle)
        # The library counts no split whose bytes it knows, and none of TFDS's.
        self._uncounted = frozenset(
            name
            for name, _, _, size in self.description.splits
            if size is None and self.description.layout != "tfds"
        )
        self._counted: dict[frozenset[str], object] = {}
        self._sizes: dict[str, int] = {}
        self._counts: dict[str, tuple[SplitRow, int]] = {}
        self._digests: tuple[int, int] | None = None
        self._absolute: Opened | None = None

    def _paths(self, handle: object, split: str) -> Iterator[str]:
        stream = _core.dataset_paths(handle, *_only(split))
        while (path := _core.paths_next(stream)) is not None:
            yield absolute(self.source.cwd, path)

    def _names_digest(self, handle: object) -> int:
        splits = describe(handle).splits
        return _digest((name, _digest(self._paths(handle, name))) for name, *_ in splits)

    def _sizes_digest(self, split: str) -> int:
        return _digest(map(_size, self._paths(self.handle, split)))

    def digests(self) -> tuple[int, int]:
        """Of the splits' totals, and of the shards. Pickles hold them, so they must not change."""
        if self._digests is None:
            about = self.description
            # The directory of a pattern, and so its relative paths, depend on how it is written.
            shards = self._names_digest if about.layout == "loose" else _core.dataset_digest
            self._digests = (_digest([about.name, *about.splits]), shards(self.handle))
        return self._digests

    def state(self) -> tuple[Any, ...]:
        for name in self._uncounted if self.description.layout == "loose" else ():
            if name not in self._sizes:
                self._sizes[name] = self._sizes_digest(name)
        return (self.source.state(), self.digests(), dict(self._sizes), dict(self._counts))

    @classmethod
    def restore(
        cls,
        source: Source,
        digests: tuple[int, ...],
        sizes: dict[str, int],
        counts: dict[str, tuple[SplitRow, int]],
    ) -> Opened | None:
        """It opens no shard. None if the data has changed."""
        made = cls(source, source.open())
        if made.digests()[: len(digests)] != digests:
            return None
        made._sizes, made._counts = sizes, counts
        return (
            made if all(made._sizes_digest(name) == sizes[name] for name in list(sizes)) else None
        )

    def _changed(self) -> Error:
        where = absolute(self.source.cwd, self.source.text)
        message = f"the metadata or shards of {where} changed since it was opened"
        return from_note((Code.CONFLICT, message, "open it again", None, None))

    def with_absolute_paths(self) -> Opened:
        if self.source.cwd and not self._absolute:
            _, digests, _, _ = self.state()
            self._absolute = self.restore(
                self.source.absolute(), digests, self._sizes, self._counts
            )
            if not self._absolute:
                raise self._changed()
        return self._absolute or self

    def from_here(self) -> Opened:
        """The same files after a change of directory, where its relative paths name others."""
        return self.with_absolute_paths() if self.source.is_elsewhere() else self

    def to_count(self, split: str, chosen: Options) -> frozenset[str]:
        """The splits of an expression whose counts no manifest has."""
        # A node holds only some of the footers, which the library's error explains.
        if not self._uncounted or chosen.node:
            return frozenset()
        _core.split_validate(split)
        meanings = dict(chosen.split_map)
        terms = [term.strip() for term in re.sub(r"\[.*?\]", "", split, flags=re.DOTALL).split("+")]
        names = {meanings.get(term, term) for term in terms}
        return self._uncounted if "all" in names else self._uncounted & names

    def counted(self, split: str, chosen: Options) -> object:
        """A handle that has whatever counts can be had for that expression."""
        needed = self.to_count(split, chosen)
        if not needed:
            return self.handle
        for names, handle in self._counted.copy().items():
            if needed <= names:
                return handle
        handle = self.source.open(split, chosen.split_map)
        about = describe(handle)
        is_same = self._names_digest(handle) == self._names_digest(self.handle)
        if not is_same or about.layout != self.description.layout:
            raise self._changed()
        for row in about.splits:
            name, _, _, size = row
            if name in needed:
                counts = (row, _core.dataset_lengths_digest(handle, *_only(name)))
                if self._counts.setdefault(name, counts) != counts:
                    raise self._changed()
                if size is not None and name not in self._sizes:
                    self._sizes[name] = self._sizes_digest(name)
        return self._counted.setdefault(needed, handle)

    def splits(self) -> list[SplitRow]:
        if missing := self._uncounted - self._counts.keys():
            aliases = tuple((f"s{i}", name) for i, name in enumerate(missing))
            self.from_here().counted("+".join(dict(aliases)), Options(split_map=aliases))
        return [self._counts.get(row[0], (row,))[0] for row in self.description.splits]
