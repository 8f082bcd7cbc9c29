"""The C handles behind one Dataset.

A handle never changes, so counting footers gives another. Every later handle, here or after
unpickling, is held to what the earlier ones showed.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from . import _core
from ._errors import Code, Error, bad_argument, from_note
from ._options import Options
from ._source import Source, absolute, is_url

SplitRow = tuple[str, int, int | None, int | None]
ShardRow = tuple[str, int | None, int | None, str | None]
KnownCounts = dict[int, tuple[int, bytes]]
"""For a split's place: the library's stamp, and its shards' examples, compressed."""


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


def _only(split: str, relative: bool = False) -> tuple[str, object]:
    """An expression and options for one split, whose own name may be no expression."""
    return "it", Options(split_map=(("it", split),), relative=relative).handle()


class Opened:
    def __init__(self, source: Source, handle: object) -> None:
        self.source = source
        self.handle = handle
        self.description = describe(handle)
        self._unsized = [name for name, _, _, size in self.description.splits if size is None]
        self._counted = handle
        self._sizes: dict[str, int] = {}
        self._counts: dict[str, tuple[SplitRow, int]] = {}
        self.known: KnownCounts = {}
        self._untried: KnownCounts = {}
        self._digests: tuple[int, int] | None = None
        self._absolute: Opened | None = None

    def _paths(self, handle: object, split: str) -> Iterator[str]:
        stream = _core.dataset_paths(handle, *_only(split))
        while (path := _core.paths_next(stream)) is not None:
            yield absolute(self.source.cwd, path) if self.source.cwd else path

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
        for name in self._unsized if self.description.layout == "loose" else ():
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
        known: KnownCounts,
    ) -> Opened | None:
        """It opens no shard. None if the data has changed."""
        made = cls(source, source.reopen())
        if made.digests()[: len(digests)] != digests:
            return None
        made._sizes, made._counts = sizes, counts
        made.known, made._untried = dict(known), dict(known)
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
                self.source.absolute(), digests, self._sizes, self._counts, self.known
            )
            if not self._absolute:
                raise self._changed()
        return self._absolute or self

    def from_here(self) -> Opened:
        """The same files after a change of directory, where its relative paths name others."""
        return self.with_absolute_paths() if self.source.is_elsewhere() else self

    @property
    def has_counted(self) -> bool:
        return bool(self._counts)

    def counted(self, split: str | None, chosen: Options) -> object:
        """A handle that has whatever counts can be had for that expression."""
        before = self._counted
        reading = chosen.handle(storage=self.source.storage)
        handle = before
        for place, (stamp, packed) in self._untried.items():
            examples = zlib.decompress(packed)
            handle = _core.dataset_with_known_counts(handle, place, stamp, examples, reading)
        handle = _core.dataset_with_counts(handle, split, reading)
        if handle is not before:
            for place, (old, new) in enumerate(
                zip(describe(before).splits, describe(handle).splits)
            ):
                if new != old:
                    self._hold_to(handle, new)
                    if known := _core.dataset_known_counts(handle, place):
                        self.known[place] = (known[0], zlib.compress(known[1], 1))
            self._counted = handle
        self._untried = {}
        return handle

    def _hold_to(self, handle: object, row: SplitRow) -> None:
        name = row[0]
        counts = (row, _core.dataset_lengths_digest(handle, *_only(name)))
        earlier = self._counts.setdefault(name, counts)
        # A split that was too much to read with others may be counted later, by itself.
        if earlier[0] == (*row[:2], None, row[3]):
            self._counts[name] = counts
        elif earlier != counts and not (row[2] is None and earlier[0][1::2] == row[1::2]):
            raise self._changed()
        if name not in self._sizes:
            self._sizes[name] = self._sizes_digest(name)

    def _with_splits_counted(self, names: list[str]) -> object:
        aliases = {f"s{i}": name for i, name in enumerate(names)}
        return self.counted("+".join(aliases), Options(split_map=tuple(aliases.items())))

    def shards(self, split: str, relative: bool) -> Iterator[ShardRow]:
        if split == "all":
            raise bad_argument("shards are numbered within a split, so 'all' has no list of them")
        paths = _core.dataset_paths(self.handle, *_only(split, relative))
        place = [row[0] for row in self.description.splits].index(split)
        handle = self._with_splits_counted([split])
        for index, path in enumerate(iter(lambda: _core.paths_next(paths), None)):
            yield (path, *_core.dataset_shard(handle, place, index))

    def splits(self) -> list[SplitRow]:
        lacking = (name for name, _, *totals in self.description.splits if None in totals)
        if missing := [name for name in lacking if name not in self._counts]:
            self.from_here()._with_splits_counted(missing)
        return [self._counts.get(row[0], (row,))[0] for row in self.description.splits]
