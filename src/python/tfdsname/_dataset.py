"""Datasets, their listing, and plans."""

from __future__ import annotations

import itertools
import os
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, cast, overload

from . import _core
from ._cache import CacheDir, cache_of
from ._errors import Note, emit
from ._handle import Handle
from ._opened import Opened, describe
from ._options import (
    DataDirs,
    Namespaces,
    Options,
    Path,
    Place,
    Resume,
    Unit,
    View,
    Where,
    Worker,
    chosen_columns,
    options,
    view_of,
)
from ._passwords import hide_passwords, repr_hides_passwords
from ._planned import Planned
from ._records import Records, by_number, in_order
from ._reference import Reference, format_kwarg
from ._report import Level, Progress, Reading, Report, report_of
from ._shards import Paths, Pattern
from ._source import Source, as_path, is_absolute, is_url
from ._storage import DEFAULT, Storage, StorageOptions, refuse_chain


class Split(NamedTuple):
    name: str
    shards: int
    examples: int | None
    bytes: int | None


@repr_hides_passwords
class Shard(NamedTuple):
    """One file of a split. What is not known is None."""

    path: str
    examples: int | None
    bytes: int | None
    digest: str | None
    """Of the whole file, such as "crc32c:HEX" or "sha1:HEX"."""


@repr_hides_passwords
class Row(NamedTuple):
    """Open `path`, skip so many examples, and take so many."""

    path: str
    skip: int
    take: int
    split: str
    shard: int


@repr_hides_passwords
class _ListedFields(NamedTuple):
    reference: str
    name: str
    config: str | None
    version: str  # empty for a directory's config
    dir: str


class Listed(_ListedFields):
    """A dataset, as its path describes it."""

    _storage_options: StorageOptions = None  # no field, so that it is never printed

    def open(self, *, file_format: str | None = None) -> Dataset:
        has_own_dir = f"/{self.dir}".endswith(f"/{self.name}/{self.config}/{self.version}")
        return Dataset(
            as_path(self.dir),
            config=None if has_own_dir else self.config,
            file_format=file_format,
            storage_options=self._storage_options,
        )


def target_of(target: Path | Reference | Pattern) -> bytes:
    """A string may be a reference, but a path object never is."""
    if isinstance(target, os.PathLike):
        return as_path(target)
    if isinstance(target, Reference):
        return str(target).encode()
    text = os.fsencode(str(target) if isinstance(target, Pattern) else target)
    refuse_chain(text)
    return text


def listed_paths(given: object) -> tuple[bytes, ...] | None:
    """None unless it is a list of paths, or something like one."""
    is_one = isinstance(given, str | bytes | os.PathLike | Reference | Pattern)
    if is_one or not isinstance(given, Iterable):
        return None
    if isinstance(given, set | frozenset):
        raise TypeError("a set of paths has another order in each process; give sorted() of it")
    return tuple(map(os.fsencode, given))


def _conditions_of(handle: object) -> tuple[str, ...]:
    """With those of a reference's kwargs, which opening its directory again would lose."""
    found: list[str] = []
    while (condition := _core.dataset_where(handle, len(found))) is not None:
        found.append(os.fsdecode(condition))
    return tuple(dict.fromkeys(found))


def _or_all(split: str | None) -> str:
    """Once the library has accepted that no split was named, that is the same as "all"."""
    return "all" if split is None else split


def _for_plan(opened: Opened, split: str | None, chosen: Options) -> object:
    """The handle to plan with. Nothing is counted for a plan that lacks its split."""
    is_refused = split is None and len(opened.description.splits) > 1
    return opened.handle if is_refused else opened.counted(split, chosen)


@repr_hides_passwords
class Dataset(Handle):
    """Splits of shards, in any layout. Name, config and version are the manifest's, or None."""

    __slots__ = ("_opened", "_splits", "config", "dir", "file_format", "layout", "name", "version")
    _STATE_VERSION = 5

    def __init__(
        self,
        dataset: Path | Reference | Pattern | Iterable[Path],
        *,
        data_dir: DataDirs = None,
        namespaces: Namespaces = None,
        file_format: str | None = None,
        manifest: Path | None = None,
        config: str | None = None,
        where: Where = None,
        tokens: int | None = None,
        dtype: str | None = None,
        header: bool | None = None,
        quotes: bool | None = None,
        storage_options: StorageOptions = None,
        cache: CacheDir = None,
        cache_limit: int | None = None,
    ) -> None:
        view = view_of(config, tokens, dtype, where, header, quotes)
        storage = Storage(storage_options, cache_of(cache, cache_limit))
        lookup = Options().handle(
            data_dir, file_format, manifest, namespaces=namespaces, storage=storage, view=view
        )
        if (paths := listed_paths(dataset)) is None:
            target = target_of(cast(Path, dataset))
            handle = _core.dataset_open(target, lookup)
        else:
            target, handle = None, _core.dataset_open_files(paths, lookup)
        about = describe(handle)
        view = view._replace(where=_conditions_of(handle))
        index = None if manifest is None else os.fsdecode(manifest)
        # It is opened again by its directory, so the view keeps what the reference chose there.
        if (choices := _core.dataset_choices(handle)) and about.layout != "tfds":
            view = view._replace(config=choices[0])
            file_format = file_format or format_kwarg(os.fsdecode(target or ""))
        is_named = about.layout == "loose" and target is not None and not choices
        text = os.fsdecode(target) if target and is_named else about.dir
        is_remote = "://" in text or any(
            is_url(path) and not path.startswith("file:")
            for path in (about.dir, index or "", *map(os.fsdecode, paths or ()))
        )
        source = Source(
            "" if is_absolute(about.dir) and is_absolute(index or "/") else os.getcwd(),
            text,
            about.file_format if about.layout == "tfds" else file_format,
            is_named and not os.path.exists(text),
            index,
            storage if is_remote else DEFAULT,  # the pickle of local files needs no secret
            view,
            paths or (),
        )
        self._take(Opened(source, handle))
        emit(_core.dataset_warnings(handle))

    def _take(self, opened: Opened) -> None:
        self._opened = opened
        self._splits: Mapping[str, Split] | None = None
        about = opened.description
        self.dir, self.layout, self.file_format = about.dir, about.layout, about.file_format
        self.name, self.config, self.version = about.name, about.config, about.version

    @property
    def splits(self) -> Mapping[str, Split]:
        """Counts that no manifest has are read from the shards' footers, once."""
        if self._splits is None:
            self._splits = MappingProxyType({row[0]: Split(*row) for row in self._opened.splits()})
        return self._splits

    def shards(self, split: str, *, relative: bool = False) -> list[Shard]:
        """The shards of the split with that name, as Row.shard numbers them. It counts them."""
        return [Shard(*row) for row in self._opened.from_here().shards(split, relative)]

    @property
    def capsule(self) -> object:
        """A PyCapsule that owns a C handle, with the footers of all splits counted."""
        return self._opened.from_here().counted("all", Options())

    @property
    def _storage(self) -> Storage:
        return self._opened.source.storage

    def _for_files(self, split: str | None, chosen: Options) -> object:
        here = self._opened.from_here()
        is_needed = _core.split_needs_counts(split, chosen.handle())
        return here.counted(split, chosen) if is_needed else here.handle

    def paths(
        self,
        split: str | None = None,
        *,
        worker: Worker = None,
        node: Place | None = None,
        by: Unit = None,
        drop_remainder: bool = False,
        shuffle: int | None = None,
        epoch: int | None = None,
        split_map: Mapping[str, str] | None = None,
        relative: bool = False,
        with_metadata: bool = False,
    ) -> Files:
        """Each file that a split expression needs, once. Workers share by files."""
        chosen = options(
            worker, by, drop_remainder, split_map, relative, node=node, shuffle=shuffle, epoch=epoch
        )
        return Files(self, split, chosen, with_metadata)

    def plan(
        self,
        split: str | None = None,
        *,
        worker: Worker = None,
        node: Place | None = None,
        by: Unit = None,
        drop_remainder: bool = False,
        shuffle: int | None = None,
        epoch: int | None = None,
        batch: int | None = None,
        pad: bool = False,
        resume: Resume = None,
        split_map: Mapping[str, str] | None = None,
        relative: bool = False,
    ) -> Plan:
        """Which examples of which files to read. Workers share by examples."""
        chosen = options(
            worker,
            by,
            drop_remainder,
            split_map,
            relative,
            node=node,
            shuffle=shuffle,
            epoch=epoch,
            batch=batch,
            pad=pad,
            resume=resume,
        )
        made = Plan.__new__(Plan)
        emit(made._make(self, split, chosen))
        return made

    def records(
        self,
        split: str | None = None,
        *,
        columns: Sequence[str] | None = None,
        decode: bool = False,
    ) -> Records:
        """The examples of a split expression, as a sequence.

        `columns` is for Parquet and Arrow, and `decode` for MDS and LitData.
        """
        names, opened = chosen_columns(columns), self._opened.with_absolute_paths()
        counted = _for_plan(opened, split, Options())
        plan = _core.plan_new(counted, split, Options().handle())
        emit(_core.plan_describe(plan)[2])
        return by_number(self, _or_all(split), Planned(opened, counted, plan, False, names, decode))

    def __repr__(self) -> str:
        source = self._opened.source
        if source.paths:
            return f"<Dataset of {len(source.paths)} files in {self.dir!r}>"
        return f"Dataset({source.text if source.is_pattern else self.dir!r})"

    def _key(self) -> tuple[Any, ...]:
        return (self._opened.source, self._opened.digests())

    def _state(self) -> tuple[Any, ...]:
        source = self._opened.source
        return (*self._opened.state(), tuple(source.view), source.paths, dict(self._opened.known))

    def _upgraded(self, version: int, state: tuple[Any, ...]) -> tuple[Any, ...]:
        """Version 2 added the sizes and counts, 3 the view, 4 the paths, 5 shards' counts."""
        if version == 1:
            state = (state[:3], state[3:], {}, {})
        return (*state, *((), (), {})[len(state) - 4 :])

    def _restore(self, *state: Any) -> None:
        source = Source.restore(state[0])._replace(view=View(*state[4]), paths=state[5])
        here = source.absolute() if source.is_elsewhere() else source
        opened = Opened.restore(here, state[1], state[2], state[3], state[6])
        if not opened:
            where = hide_passwords(source.text)
            raise pickle.UnpicklingError(
                f"the metadata or shards of {where} changed since it was pickled"
            )
        self._take(opened)


class Files:
    """The paths from Dataset.paths(). Each pass over them is lazy, and starts anew."""

    _with_metadata = False  # for the pickles of 0.1.0

    def __init__(
        self, dataset: Dataset, split: str | None, chosen: Options, with_metadata: bool = False
    ) -> None:
        self._source = (dataset, _or_all(split), tuple(chosen))
        self._with_metadata = with_metadata
        self._length = sum(paths.count for paths in self._start(split, warn=True))

    def _start(self, split: str | None, warn: bool) -> list[Paths]:
        dataset, _, values = self._source
        chosen = Options(*cast(Any, values))
        handle = dataset._for_files(split, chosen)
        streams = [_core.dataset_paths(handle, split, chosen.handle())]
        if self._with_metadata:
            reading = chosen.handle(storage=dataset._storage)
            streams.append(_core.dataset_metadata_paths(handle, reading))
        return [Paths(stream, warn=warn) for stream in streams]

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[str]:
        shards, *others = self._start(self._source[1], warn=False)
        return itertools.chain(shards, *others) if others else shards

    def shards(self) -> Iterator[tuple[str, str | None, int | None]]:
        """Each file as (path, split, index). Metadata has neither a split nor an index."""
        for paths in self._start(self._source[1], warn=False):
            yield from paths.shards()

    def __repr__(self) -> str:
        return f"<{self._length} files for {self._source[1]!r} of {self._source[0]!r}>"


class Plan(Handle, Sequence[Row]):
    """A sequence of rows, from Dataset.plan(). `examples` is the sum of what they take."""

    __slots__ = ("_length", "_made_by", "_rows", "_source", "examples")
    _STATE_VERSION = 2
    _source: tuple[Dataset, str, Options]
    _made_by: Opened | None
    _rows: list[tuple[str, int, int, str, int]] | None
    """Those of a pickle, which spare a loader process the footers."""

    def __init__(self) -> None:
        raise TypeError("a Plan comes from Dataset.plan()")

    def _make(self, dataset: Dataset, split: str | None, chosen: Options) -> list[Note]:
        here = dataset._opened.from_here()
        self._source, self._made_by, self._rows = (dataset, _or_all(split), chosen), here, None
        self._capsule = _core.plan_new(_for_plan(here, split, chosen), split, chosen.handle())
        self._length, self.examples, notes = _core.plan_describe(self._capsule)
        return notes

    def _handle_of(self, opened: Opened) -> object:
        if opened is self._made_by:
            return self._capsule
        _, split, chosen = self._source
        return _core.plan_new(opened.counted(split, chosen), split, chosen.handle())

    @property
    def capsule(self) -> object:
        """A PyCapsule that owns the C handle, which lives as long as the capsule does."""
        if not self._made_by:
            here = self._source[0]._opened.from_here()
            self._capsule, self._made_by = self._handle_of(here), here
        return self._capsule

    def _reading(self) -> object:
        return Options().handle(storage=self._source[0]._storage)

    def check(
        self,
        *,
        deep: bool | None = None,
        full: bool = False,
        require: Level = None,
        strict: bool = False,
        jobs: int = 0,
        progress: Progress = None,
    ) -> Report:
        """Says whether the files that it reads are whole. `deep=False` is `plan --check`."""
        handle = self._handle_of(self._source[0]._opened.from_here())
        how = Reading(deep, full, require, jobs, progress).using(self._reading())
        return report_of(_core.check_plan(handle, how), strict=strict)

    def records(
        self, *, columns: Sequence[str] | None = None, decode: bool = False
    ) -> Iterator[Any]:
        """Each example, in order. It raises at damage. The options are Dataset.records()'s."""
        dataset, split, chosen = self._source
        # The files are opened one by one, and the working directory may change in between.
        opened = dataset._opened.with_absolute_paths()
        counted, handle = opened.counted(split, chosen), self._handle_of(opened)
        names = chosen_columns(columns)
        return in_order(Planned(opened, counted, handle, chosen.relative, names, decode))

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[i] for i in range(self._length)[index]]
        i = range(self._length)[index]
        return Row(*(_core.plan_row(self._capsule, i) if self._rows is None else self._rows[i]))

    def __repr__(self) -> str:
        return f"<Plan of {self._length} rows for {self._source[1]!r} of {self._source[0]!r}>"

    def _key(self) -> tuple[Any, ...]:
        return self._source

    def _state(self) -> tuple[Any, ...]:
        dataset, split, chosen = self._source
        # Only the sizes of local files can vouch for rows that are not counted again.
        if not dataset._opened.has_counted or any(is_url(row.path) for row in self):
            return (dataset, split, tuple(chosen))
        return (dataset, split, tuple(chosen), dataset._opened.source.cwd, list(map(tuple, self)))

    def _restore(self, *state: Any) -> None:
        dataset, split, values, *stored = state
        chosen = Options(*values)
        if not stored:
            self._make(dataset, split, chosen)
            return
        cwd, rows = stored
        if cwd != dataset._opened.source.cwd and not chosen.relative:
            rows = [(os.path.join(cwd, path), *rest) for path, *rest in rows]
        self._source, self._made_by, self._rows = (dataset, split, chosen), None, rows
        self._length, self.examples = len(rows), sum(row[2] for row in rows)


def open_dataset(
    dataset: Path | Reference | Pattern | Iterable[Path],
    *,
    data_dir: DataDirs = None,
    namespaces: Namespaces = None,
    file_format: str | None = None,
    manifest: Path | None = None,
    config: str | None = None,
    where: Where = None,
    tokens: int | None = None,
    dtype: str | None = None,
    header: bool | None = None,
    quotes: bool | None = None,
    storage_options: StorageOptions = None,
    cache: CacheDir = None,
    cache_limit: int | None = None,
) -> Dataset:
    """Finds a reference, or else a path or a pattern, and reads its manifest.

    A list of paths is taken as given: just those files, in that order, are the split "train".
    `config` picks one of a directory's configs. With `tokens`, an example is that many consecutive
    tokens, and the files are counted at once. `dtype` names their type where no header does.
    `where` keeps some partitions: "day>=9", a list of such conditions, or {"lang": "en"}.
    `header` and `quotes` say whether a CSV file has those, where the files leave that open.
    `cache` is a directory that keeps what a store sends, up to `cache_limit` bytes.
    """
    return Dataset(
        dataset,
        data_dir=data_dir,
        namespaces=namespaces,
        file_format=file_format,
        manifest=manifest,
        config=config,
        where=where,
        tokens=tokens,
        dtype=dtype,
        header=header,
        quotes=quotes,
        storage_options=storage_options,
        cache=cache,
        cache_limit=cache_limit,
    )


def list_datasets(
    reference: Path | Reference | None = None,
    *,
    data_dir: DataDirs = None,
    namespaces: Namespaces = None,
    storage_options: StorageOptions = None,
) -> list[Listed]:
    """The datasets that agree with the parts of a reference, or all. It reads no metadata.

    For the directory of a Hugging Face repository, it gives the configs of its card.
    """
    text = None if reference is None else target_of(reference)
    storage = Storage(storage_options)
    rows, notes = _core.catalog(
        text, Options().handle(data_dir, namespaces=namespaces, storage=storage)
    )
    emit(notes)
    found = [Listed(*row[:3], row[3] or "", row[4]) for row in rows]
    for one in found:
        if storage.options and is_url(one.dir):
            one._storage_options = storage.options
    return found
