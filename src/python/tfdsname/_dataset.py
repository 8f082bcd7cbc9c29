"""Datasets, their listing, and plans."""

from __future__ import annotations

import os
import pickle
import zlib
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, overload

from . import _core
from ._errors import Code, Note, emit, from_note
from ._handle import Handle
from ._options import DataDirs, Options, Path, Unit, Worker, options
from ._reference import Reference
from ._shards import Paths


class Split(NamedTuple):
    name: str
    shards: int
    examples: int | None
    bytes: int | None


class Row(NamedTuple):
    """Open `path`, skip so many examples, and take so many."""

    path: str
    skip: int
    take: int
    split: str
    shard: int


class Listed(NamedTuple):
    """A dataset, as its path describes it."""

    reference: str
    name: str
    config: str | None
    version: str
    dir: str

    def open(self, *, file_format: str | None = None) -> Dataset:
        return Dataset(as_path(self.dir), file_format=file_format)


def as_path(path: Path) -> bytes:
    """Text that can't be read as a reference."""
    text = os.fsencode(path)
    return text if b"://" in text else os.path.join(b".", text)


def target_of(target: Path | Reference) -> bytes:
    """A string may be a reference, but a path object never is."""
    if isinstance(target, os.PathLike):
        return as_path(target)
    return str(target).encode() if isinstance(target, Reference) else os.fsencode(target)


class Dataset(Handle):
    """A directory that holds dataset_info.json. Name, config and version are the metadata's."""

    __slots__ = (
        "_cwd",
        "_shard_digest",
        "config",
        "dir",
        "file_format",
        "name",
        "splits",
        "version",
    )
    _STATE_VERSION = 2

    def __init__(
        self,
        dataset: Path | Reference,
        *,
        data_dir: DataDirs = None,
        file_format: str | None = None,
    ) -> None:
        emit(self._open(target_of(dataset), Options().handle(data_dir, file_format)))

    def _open(self, target: bytes, handle: object) -> list[Note]:
        self._capsule = _core.dataset_open(target, handle)
        described = _core.dataset_describe(self._capsule)
        self.dir, self.name, self.config, self.version, self.file_format, splits, notes = described
        self.splits: Mapping[str, Split] = MappingProxyType({row[0]: Split(*row) for row in splits})
        self._cwd = "" if os.path.isabs(self.dir) else os.getcwd()
        self._shard_digest: int | None = None
        return notes

    def _from_here(self) -> Dataset:
        """The same files after a change of directory, where its relative paths name others."""
        if not self._cwd or self._cwd == os.getcwd():
            return self
        moved = Dataset.__new__(Dataset)
        try:
            moved._restore(*self._state())
        except pickle.UnpicklingError as cause:
            message = f"the metadata of {self.dir} in {self._cwd} changed since it was opened"
            raise from_note((Code.CONFLICT, message, "open it again", None, None)) from cause
        return moved

    def paths(
        self,
        split: str = "all",
        *,
        worker: Worker = None,
        by: Unit = None,
        drop_remainder: bool = False,
        split_map: Mapping[str, str] | None = None,
        relative: bool = False,
    ) -> Files:
        """Each file that a split expression needs, once. Workers share by files."""
        return Files(
            self._from_here(), split, options(worker, by, drop_remainder, split_map, relative)
        )

    def plan(
        self,
        split: str = "all",
        *,
        worker: Worker = None,
        by: Unit = None,
        drop_remainder: bool = False,
        split_map: Mapping[str, str] | None = None,
        relative: bool = False,
    ) -> Plan:
        """Which examples of which files to read. Workers share by examples."""
        made = Plan.__new__(Plan)
        chosen = options(worker, by, drop_remainder, split_map, relative)
        emit(made._make(self._from_here(), split, chosen))
        return made

    def __repr__(self) -> str:
        return f"Dataset({self.dir!r})"

    def _digest(self) -> int:
        return zlib.crc32(ascii([self.name, *map(tuple, self.splits.values())]).encode())

    def _state(self) -> tuple[Any, ...]:
        if self._shard_digest is None:
            self._shard_digest = _core.dataset_digest(self._capsule)
        return (self._cwd, self.dir, self.file_format, self._digest(), self._shard_digest)

    def _restore(self, *state: Any) -> None:
        cwd, folder, file_format, *digests = state
        # From elsewhere, a relative directory would be another one.
        if cwd and cwd != os.getcwd():
            folder = os.path.join(cwd, folder)
        self._open(as_path(folder), Options().handle(file_format=file_format))
        # State version 1 has the first digest only.
        if list(self._state()[3 : len(state)]) != digests:
            raise pickle.UnpicklingError(f"the metadata in {folder} changed since it was pickled")


class Files:
    """The paths from Dataset.paths(). Each pass over them is lazy, and starts anew."""

    def __init__(self, dataset: Dataset, split: str, chosen: Options) -> None:
        self._source = (dataset, split, tuple(chosen))
        self._length = Paths(self._start()).count

    def _start(self) -> object:
        dataset, split, chosen = self._source
        return _core.dataset_paths(
            dataset._from_here().capsule, split, Options._make(chosen).handle()
        )

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[str]:
        return Paths(self._start(), warn=False)

    def __repr__(self) -> str:
        return f"<{self._length} files for {self._source[1]!r} of {self._source[0]!r}>"


class Plan(Handle, Sequence[Row]):
    """A sequence of rows, from Dataset.plan()."""

    __slots__ = ("_length", "_source")

    def __init__(self) -> None:
        raise TypeError("a Plan comes from Dataset.plan()")

    def _make(self, dataset: Dataset, split: str, chosen: Options) -> list[Note]:
        self._source = (dataset, split, tuple(chosen))
        self._capsule = _core.plan_new(dataset.capsule, split, chosen.handle())
        self._length, notes = _core.plan_describe(self._capsule)
        return notes

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[i] for i in range(self._length)[index]]
        return Row(*_core.plan_row(self._capsule, range(self._length)[index]))

    def __repr__(self) -> str:
        return f"<Plan of {self._length} rows for {self._source[1]!r} of {self._source[0]!r}>"

    def _state(self) -> tuple[Any, ...]:
        return self._source

    def _restore(self, *state: Any) -> None:
        self._make(state[0], state[1], Options(*state[2]))


def open_dataset(
    dataset: Path | Reference, *, data_dir: DataDirs = None, file_format: str | None = None
) -> Dataset:
    """Finds a reference, or else a directory, and reads its metadata."""
    return Dataset(dataset, data_dir=data_dir, file_format=file_format)


def list_datasets(
    reference: str | Reference | None = None, *, data_dir: DataDirs = None
) -> list[Listed]:
    """The datasets that agree with the parts of a reference, or all. It reads no metadata."""
    text = str(reference) if isinstance(reference, Reference) else reference
    rows, notes = _core.catalog(text, Options().handle(data_dir))
    emit(notes)
    return [Listed(*row) for row in rows]
