"""Shard sets, checks and the index."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple, cast

from . import _core
from ._dataset import Dataset, listed_paths, target_of
from ._errors import Code, bad_argument, warn
from ._options import (
    PLAIN,
    DataDirs,
    Namespaces,
    Options,
    Path,
    Place,
    Unit,
    Where,
    Worker,
    options,
    view_of,
)
from ._passwords import repr_hides_passwords
from ._reference import Reference
from ._report import Finding as Finding  # where the pickles of 0.1.0 look for it
from ._report import Level, Progress, Reading, Report, report_of
from ._shards import Pattern
from ._storage import Storage, StorageOptions

Target = Path | Reference | Pattern | Dataset


@repr_hides_passwords
class ShardSet(NamedTuple):
    pattern: str
    present: int
    expected: int | None
    missing: list[tuple[int, int]]
    """Ranges of indexes, both ends included."""


def _sets_of(paths: Iterable[Path]) -> object:
    if isinstance(paths, str | bytes):
        raise TypeError("expected several paths, not one string")
    sets = _core.sets_new()
    for path in paths:
        _core.sets_add(sets, os.fsencode(path))
    return sets


def collapse(paths: Iterable[Path], *, braces: bool = False) -> list[ShardSet]:
    """Folds paths into exact patterns with their gaps."""
    sets = [ShardSet(*found) for found in _core.sets_finish(_sets_of(paths), braces)]
    for pattern, *_ in sets:
        if len(os.fsencode(pattern)) > _core.PATTERN_MAX:
            warn(Code.NOTATION, f"the pattern {pattern[:60]!r}... is too long for expand()")
    return sets


def check_names(paths: Iterable[Path]) -> Report:
    """Judges a listing by its names alone."""
    return report_of(_core.check_sets(_sets_of(paths)))


def check(
    target: Target | Iterable[Target] | None = None,
    split: str | None = None,
    *,
    deep: bool | None = None,
    full: bool = False,
    require: Level = None,
    strict: bool = False,
    jobs: int = 0,
    worker: Worker = None,
    node: Place | None = None,
    by: Unit = None,
    drop_remainder: bool = False,
    split_map: Mapping[str, str] | None = None,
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
    progress: Progress = None,
    storage_options: StorageOptions = None,
) -> Report:
    """Says whether the files are whole. Damage is in the report; a bad target raises.

    It reads all that can reveal damage. `deep=False` reads only the ends of each file; `deep=True`
    or `full=True` reads all even if that is over 10 GiB from a store. `require` does so too, and
    makes each file that stays below that level an error. With `strict`, warnings fail the check.
    Workers share by files. `progress` gets the bytes read so far, and their total once it is known.
    """
    chosen = options(worker, by, drop_remainder, split_map, node=node)
    view = view_of(config, tokens, dtype, where, header, quotes)

    def reading(storage: Storage) -> _core._Reading:
        handle = chosen.handle(
            data_dir, file_format, manifest, namespaces=namespaces, storage=storage, view=view
        )
        return Reading(deep, full, require, jobs, progress).using(handle)

    how = reading(Storage(storage_options))
    if target is None:
        if manifest is not None:
            raise bad_argument("manifest needs a target: the directory that it describes")
        return report_of(_core.check((), split, how), strict=strict)
    is_one = isinstance(target, str | bytes | os.PathLike | Pattern)
    targets = list(target) if isinstance(target, Iterable) and not is_one else [target]
    if not targets:
        raise bad_argument("the list of targets is empty, so there is nothing to check")
    datasets = [one for one in targets if isinstance(one, Dataset)]
    texts = tuple(target_of(cast(Path, one)) for one in targets if not isinstance(one, Dataset))
    has_lookup = manifest is not None or ((data_dir, namespaces) != (None, None) and not texts)
    if any(has_lookup or file_format not in (None, one.file_format) for one in datasets):
        raise TypeError("an open dataset has its directory, manifest and file format already")
    if datasets and view != PLAIN:
        raise TypeError(
            "an open dataset has its config, where, tokens, dtype, header and quotes already"
        )
    if storage_options is not None and not texts:
        raise TypeError("an open dataset has its storage_options already")
    results = [
        _core.check_dataset(one._for_files(split, chosen), split, reading(one._storage))
        for one in datasets
    ]
    if texts:
        results.append(_core.check(texts, split, how))
    return report_of(*results, strict=strict)


def _files_of(files: Path | Pattern | Iterable[Path]) -> bytes | tuple[bytes, ...]:
    if (paths := listed_paths(files)) is not None:
        return paths
    return os.fsencode(str(files) if isinstance(files, Pattern) else cast(Path, files))


def index(
    dir: Path,
    splits: Mapping[str, Path | Pattern | Iterable[Path]] | None = None,
    *,
    data_dir: DataDirs = None,
    namespaces: Namespaces = None,
    file_format: str | None = None,
    manifest: Path | None = None,
    config: str | None = None,
    header: bool | None = None,
    quotes: bool | None = None,
    force: bool = False,
    all: bool = False,
    offsets: bool | None = None,
    update: bool = False,
    jobs: int = 0,
    progress: Progress = None,
    storage_options: StorageOptions = None,
) -> Report:
    """Checks a directory fully and, if the report passed, writes its index.

    Each of `splits` is a pattern that starts in `dir`, or a list of files, as a table's library
    gives them. `manifest` is another place for the index.
    `all` records hidden files too. `update` adds new files, and reads only those.
    Each example's place and checksum are written too, unless `offsets` is False. An update keeps
    an index without them, unless `offsets` is True.
    """
    patterns = [(name, _files_of(files)) for name, files in (splits or {}).items()]
    storage = Storage(storage_options)
    handle = Options().handle(
        data_dir,
        file_format,
        manifest,
        namespaces=namespaces,
        index_splits=patterns,
        storage=storage,
        view=view_of(config, None, None, header=header, quotes=quotes),
    )
    how = Reading(jobs=jobs, progress=progress).using(handle)
    offsets = None if offsets is None else bool(offsets)
    return report_of(_core.index_write(os.fsencode(dir), force, all, offsets, update, how))
