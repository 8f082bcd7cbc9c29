"""Shard sets and checks."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from . import _core
from ._dataset import Dataset, target_of
from ._errors import Code, emit, warn
from ._options import DataDirs, Path, Unit, Worker, options
from ._reference import Reference
from ._shards import Pattern


class ShardSet(NamedTuple):
    pattern: str
    present: int
    expected: int | None
    missing: list[tuple[int, int]]
    """Ranges of indexes, both ends included."""


class Finding(NamedTuple):
    severity: Literal["error", "warning"]
    kind: str
    path: str
    message: str


class Report(NamedTuple):
    """It is true if it passed: if no finding is an error."""

    passed: bool
    findings: list[Finding]
    files: int
    records: int

    def __bool__(self) -> bool:
        return self.passed


def _sets_of(paths: Iterable[Path]) -> object:
    if isinstance(paths, str | bytes):
        raise TypeError("expected several paths, not one string")
    sets = _core.sets_new()
    for path in paths:
        _core.sets_add(sets, os.fsencode(path))
    return sets


def _report_of(result: _core._Report) -> Report:
    passed, findings, files, records, notes = result
    emit(notes)
    return Report(passed, [Finding(*finding) for finding in findings], files, records)


def collapse(paths: Iterable[Path], *, braces: bool = False) -> list[ShardSet]:
    """Folds paths into exact patterns with their gaps."""
    sets = [ShardSet(*found) for found in _core.sets_finish(_sets_of(paths), braces)]
    for pattern, *_ in sets:
        if len(os.fsencode(pattern)) > _core.PATTERN_MAX:
            warn(Code.NOTATION, f"the pattern {pattern[:60]!r}... is too long for expand()")
    return sets


def check_names(paths: Iterable[Path]) -> Report:
    """Judges a listing by its names alone."""
    return _report_of(_core.check_sets(_sets_of(paths)))


def check(
    target: Path | Reference | Pattern | Dataset | None = None,
    split: str | None = None,
    *,
    deep: bool = False,
    jobs: int = 0,
    worker: Worker = None,
    by: Unit = None,
    drop_remainder: bool = False,
    split_map: Mapping[str, str] | None = None,
    data_dir: DataDirs = None,
    file_format: str | None = None,
    progress: Callable[[int, int | None], object] | None = None,
) -> Report:
    """Says whether the files are whole. Damage is in the report; a bad target raises.

    Workers share by files. `progress` gets the bytes read so far, and their total once it is known.
    """
    if jobs < 0:
        raise ValueError("jobs can't be negative")
    what: object = None
    if isinstance(target, Dataset):
        if data_dir is not None or file_format not in (None, target.file_format):
            raise TypeError("an open dataset has its directory and file format already")
        what = target._from_here().capsule
    elif target is not None:
        what = target_of(str(target) if isinstance(target, Pattern) else target)
    handle = options(worker, by, drop_remainder, split_map).handle(data_dir, file_format)
    return _report_of(_core.check(what, split, handle, deep, jobs, progress))
