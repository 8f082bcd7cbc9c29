"""A mix: one endless sequence of examples from weighted sources. See tfdsname-mix(7)."""

from __future__ import annotations

import operator
import os
import pickle
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, overload

from . import _core
from ._cache import Cache, CacheDir, cache_of
from ._errors import Code, Error, Note, bad_argument, emit
from ._handle import Handle
from ._options import (
    DataDirs,
    Namespaces,
    Options,
    Path,
    Place,
    Worker,
    _number,
    data_dirs,
    options,
)
from ._passwords import repr_hides_passwords
from ._reference import format_kwarg
from ._shards import Paths
from ._source import absolute, is_absolute, is_url
from ._storage import DEFAULT, Storage, StorageOptions

# They are imported only for a mix, to keep the import of the package short.
if TYPE_CHECKING:
    from ._description import Sources
    from ._mix_reader import MixColumns
    from ._reader import Reader

_END = 1 << 63

_CHOSEN_BY_REFERENCE = ("config", "where", "file_format")


@repr_hides_passwords
class Draw(NamedTuple):
    """What is at one position. `example` is a number in the file."""

    source: str
    epoch: int
    path: str
    example: int


def is_first_of_job() -> bool:
    """Every process of a job sees the same warnings, so only this one gives them."""
    data, group = sys.modules.get("torch.utils.data"), sys.modules.get("torch.distributed")
    if data and (process := data.get_worker_info()) and process.id:
        return False
    if group and group.is_available() and group.is_initialized():
        return not group.get_rank()
    for launcher in "torch", "mpi", "slurm":
        with suppress(Error):
            return not _core.launcher_rank(launcher, 0)[0]
    return True


@repr_hides_passwords
class Mix(Handle):
    """`sources` is a dataset, a dict from datasets to weights, or a list of datasets or of dicts.

    Those dicts and the other arguments are as in a mix's file. Relative paths start at the working
    directory, and keep their meaning if that changes.
    """

    __slots__ = (
        "_cwd",
        "_formats",
        "_made_from",
        "_names",
        "_relative",
        "_slow",
        "_storage",
        "_walk",
        "examples",
        "has_passes",
        "lanes",
        "seed",
        "sources",
    )

    def __init__(
        self,
        sources: Sources,
        *,
        seed: int | None = None,
        lanes: int | None = None,
        window: int | None = None,
        phases: Iterable[Mapping[str, Any]] | None = None,
        data_dir: DataDirs = None,
        namespaces: Namespaces = None,
        storage_options: StorageOptions = None,
        cache: CacheDir = None,
        cache_limit: int | None = None,
    ) -> None:
        from ._description import from_arguments

        listed = phases if phases is None or isinstance(phases, Mapping) else list(phases)
        text = from_arguments(sources, seed=seed, lanes=lanes, window=window, phases=listed)
        storage = Storage(storage_options, cache_of(cache, cache_limit))
        self._create(text, "", data_dir, namespaces, storage)

    @classmethod
    def load(
        cls,
        path: Path,
        *,
        data_dir: DataDirs = None,
        namespaces: Namespaces = None,
        storage_options: StorageOptions = None,
        cache: CacheDir = None,
        cache_limit: int | None = None,
    ) -> Mix:
        """From a JSON file. Relative paths start at its directory."""
        from ._description import from_file

        made, name = cls.__new__(cls), os.fsdecode(path)
        storage = Storage(storage_options, cache_of(cache, cache_limit))
        made._create(from_file(name, storage), os.path.dirname(name), data_dir, namespaces, storage)
        return made

    def _create(
        self, text: bytes, folder: str, data_dir: DataDirs, namespaces: Namespaces, storage: Storage
    ) -> None:
        import json

        from ._description import encode

        cwd, dirs = os.getcwd(), tuple(map(os.fsdecode, data_dirs(data_dir)))
        found, notes = self._open(text, absolute(cwd, folder), dirs, storage, namespaces)
        # The library gets only absolute paths, and those that were relative are shown so again.
        description = json.loads(text.decode(json.detect_encoding(text), "surrogateescape"))
        relative = set()
        for i, (source, where) in enumerate(zip(description["sources"], found)):
            if not is_absolute(where):
                if choices := _core.mix_choices(self._capsule, i):
                    kept = (*choices, format_kwarg(source["dataset"]))
                    source.update((k, v) for k, v in zip(_CHOSEN_BY_REFERENCE, kept) if v)
                source.update(name=self._names[i], dataset=absolute(cwd, where))
                relative.add(i)
            elif not is_absolute(folder) and _starts_at_folder(
                source, absolute(cwd, folder), where
            ):
                relative.add(i)
            if namespaces and is_absolute(where):  # a pickle holds only the description
                places = {name: os.fsdecode(place) for name, place in namespaces.items()}
                source["namespaces"] = places | source.get("namespaces", {})
        if namespaces or not all(map(is_absolute, found)):
            self._open(encode(description), absolute(cwd, folder), dirs, storage)
        self._cwd, self._relative = cwd, frozenset(relative)
        notes = notes if is_first_of_job() else []
        self._slow = [note for note in notes if note[0] == Code.SLOW]
        emit(note for note in notes if note[0] != Code.SLOW)

    def _open(
        self,
        text: bytes,
        folder: str,
        dirs: tuple[str, ...],
        storage: Storage,
        namespaces: Namespaces = None,
    ) -> tuple[list[str], list[Note]]:
        """Gives the sources' directories, and the warnings."""
        lookup = Options().handle(dirs, namespaces=namespaces, storage=storage)
        self._capsule = _core.mix_parse(text, os.fsencode(folder), lookup)
        sources, self.seed, lanes, self.has_passes, notes = _core.mix_describe(self._capsule)
        self._made_from, self.lanes = (text, folder, dirs), lanes or None
        places = [folder, *dirs, *(where for _, _, where, _ in sources)]
        is_remote = b"://" in text or any(map(is_url, places))
        self._storage = storage if is_remote else DEFAULT  # local files need no secret in a pickle
        self._names = tuple(name for name, _, _, _ in sources)
        self._formats = tuple(file_format for _, _, _, file_format in sources)
        self.sources = MappingProxyType({name: examples for name, examples, _, _ in sources})
        self.examples = sum(self.sources.values())
        self._walk = _core.walk_new(self._capsule, 0, _END, lookup)
        return [where for _, _, where, _ in sources], notes

    @overload
    def __getitem__(self, position: int) -> Draw: ...
    @overload
    def __getitem__(self, position: slice) -> list[Draw]: ...
    def __getitem__(self, position: int | slice) -> Draw | list[Draw]:
        cwd = self._shown_from()
        if isinstance(position, slice):
            if position.stop is None or min(position.start or 0, position.stop) < 0:
                raise IndexError("a mix is endless, so a slice needs a stop, and counts from 0")
            return [self._draw(p, cwd) for p in range(*position.indices(_END - 1))]
        if operator.index(position) < 0:
            raise IndexError("a mix is endless, so positions count from 0")
        return self._draw(position, cwd)

    def __iter__(self) -> NoReturn:
        raise TypeError("a mix is endless; iterate over mix.records(), or a slice of positions")

    def _shown_from(self) -> str:
        return os.path.join(self._cwd, "") if self._relative and self._cwd == os.getcwd() else ""

    def _draw(self, position: int, cwd: str) -> Draw:
        _, source, epoch, row, example, _, _, _ = _core.walk_step_at(self._walk, position)
        path = _core.mix_row(self._capsule, source, row)[0]
        shown = path.removeprefix(cwd) if source in self._relative else path
        return Draw(self._names[source], epoch, shown, example)

    def drawn(self, stop: int) -> dict[str, int]:
        """How many of the positions before `stop` belong to each source."""
        end = _end(stop)
        return {name: _core.mix_drawn(self._capsule, i, end) for i, name in enumerate(self._names)}

    def shares(self, stop: int) -> dict[str, float]:
        """Each source's share of what is drawn before `stop`, by its size or else by examples."""
        return dict(zip(self._names, _core.mix_shares(self._capsule, _end(stop)), strict=True))

    def _phase_without(self, position: int) -> str | None:
        """The phase that excludes the file of a position from there on, if any can."""
        _, source, _, row, *_ = _core.walk_step_at(self._walk, position)
        return _core.mix_excluding_phase(self._capsule, source, row, position)

    def paths(
        self,
        *,
        worker: Worker = None,
        node: Place | None = None,
        start: int = 0,
        stop: int | None = None,
    ) -> Paths:
        """Each file that this share reads, once, with its absolute path."""
        chosen = options(worker, "examples", False, node=node)
        return Paths(_core.walk_paths(self._walk_of(chosen, start, stop), chosen.handle()))

    def records(
        self,
        *,
        worker: Worker = None,
        node: Place | None = None,
        start: int = 0,
        stop: int | None = None,
        columns: MixColumns = None,
        memory: int | None = None,
        jobs: int = 0,
        decode: bool = False,
    ) -> Reader:
        """The examples of a worker's positions. `stop` defaults to the sources' examples.

        `columns` is for Parquet and Arrow, and may be a dict by source. `memory` is the budget in
        bytes, and `jobs` the threads that read ahead. `decode` is for MDS and LitData.
        """
        chosen = options(worker, "examples", False, node=node)
        self._warn_of_reading()
        return self._read(None, chosen, start, stop, None, columns, memory, jobs, decode)

    def records_with_positions(
        self,
        *,
        worker: Worker = None,
        node: Place | None = None,
        start: int = 0,
        stop: int | None = None,
        columns: MixColumns = None,
        memory: int | None = None,
        jobs: int = 0,
        decode: bool = False,
    ) -> Reader:
        """As records(), but it yields (position, source, example)."""
        chosen = options(worker, "examples", False, node=node)
        self._warn_of_reading()
        return self._read(self._names, chosen, start, stop, None, columns, memory, jobs, decode)

    def _walk_of(self, chosen: Options, start: int, stop: int | None) -> object:
        if stop is None and _number("start", start) > self.examples:
            raise bad_argument(
                f"start is past the sources' {self.examples} examples, so it needs stop",
                "a mix is endless, so say where to stop",
            )
        end = self.examples if stop is None else _number("stop", stop)
        return _core.walk_new(self._capsule, _number("start", start), end, chosen.handle())

    def _read(
        self,
        names: tuple[str, ...] | None,
        chosen: Options,
        start: int,
        stop: int | None,
        deal: tuple[int, int, int] | None,
        columns: MixColumns,
        memory: int | None,
        jobs: int,
        decode: bool,
        as_arrays: bool = False,
        defers: bool = False,
    ) -> Reader:
        """`deal` is a loader process's index, their count, and the batch."""
        from ._mix_reader import Sources, read

        walk = self._walk_of(chosen, start, stop)
        if deal:
            _core.walk_deal(walk, *deal)
        is_scattered = self.seed is not None and not self.lanes
        described = self._capsule, self._names, self._formats, self._storage, is_scattered
        sources = Sources(*described, lambda position: self[position].path, self._phase_without)
        return read(sources, walk, names, columns, memory, jobs, decode, as_arrays, defers)

    def _warn_of_reading(self) -> None:
        notes, self._slow = self._slow, []
        emit(notes)

    def _digests(self, position: int) -> str:
        return _core.mix_digests(self._capsule, position)

    def _require_same(self, position: int, digests: str) -> None:
        _core.mix_continues(self._capsule, position, digests)

    def __repr__(self) -> str:
        return f"<Mix of {list(self._names)}, seed={self.seed}, lanes={self.lanes}>"

    def _key(self) -> tuple[Any, ...]:
        return (*self._made_from, self._digests(_END))

    def _state(self) -> tuple[Any, ...]:
        options, cache = self._storage.options, self._storage.cache_state()
        return (*self._key(), options, self._cwd, tuple(self._relative), *cache)

    def _restore(self, *state: Any) -> None:
        text, folder, dirs, digests, storage_options, self._cwd, relative, *cache = state
        self._open(
            _without_idle_window(text), folder, dirs, Storage(storage_options, Cache(*cache))
        )
        self._relative, self._slow = frozenset(relative), []
        try:
            self._require_same(_END, digests)
        except Error as cause:
            what = cause.message.partition(": ")[2]
            raise pickle.UnpicklingError(f"since the mix was pickled, {what}") from None


def _end(stop: int) -> int:
    if _number("stop", stop) > _END:
        raise bad_argument(f"stop must be at most 2**63, not {stop}")
    return operator.index(stop)


def _without_idle_window(text: bytes) -> bytes:
    """A pickle of release 0.3.0 may have a window and no seed, where it decides no order."""
    import json

    from ._description import encode

    description = json.loads(text.decode(json.detect_encoding(text), "surrogateescape"))
    if "seed" in description or description.pop("window", None) is None:
        return text
    return encode(description)


def _starts_at_folder(source: Mapping[str, Any], folder: str, found: str) -> bool:
    """Whether a source was found by a relative path, and not in a data directory elsewhere."""
    path = source.get("data_dir", source["dataset"])
    top = os.path.normpath(path).partition("/")[0]
    is_pattern = any(mark in top for mark in "*?[{@")
    start = os.path.normpath(os.path.join(folder, "" if is_pattern else top))
    return not is_absolute(path) and f"{os.path.normpath(found)}/".startswith(f"{start}/")
