"""Keyword arguments as the library's options."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, cast

from . import _core

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
DataDirs = Path | Iterable[Path] | None
Worker = tuple[int, int] | Sequence[tuple[int, int]] | None
Unit = Literal["examples", "files"] | None

_UNITS = (None, "examples", "files")


class Options(NamedTuple):
    """Plain values, so that a plan can keep and pickle them."""

    workers: tuple[tuple[int, int], ...] = ()
    by: Unit = None
    drop_remainder: bool = False
    split_map: tuple[tuple[str, str], ...] = ()
    relative: bool = False

    def handle(self, data_dir: DataDirs = None, file_format: str | None = None) -> object:
        if self.by not in _UNITS:
            raise ValueError(f"by must be 'examples' or 'files', not {self.by!r}")
        made = _core.options_new(
            file_format, self.relative, _UNITS.index(self.by), self.drop_remainder
        )
        for index, count in self.workers:
            _core.options_add_worker(made, index, count)
        for old, new in self.split_map:
            _core.options_map_split(made, old, new)
        for one in (
            [data_dir] if isinstance(data_dir, str | bytes | os.PathLike) else data_dir or ()
        ):
            _core.options_add_data_dir(made, os.fsencode(one))
        return made


def options(
    worker: Worker,
    by: Unit,
    drop_remainder: bool,
    split_map: Mapping[str, str] | None = None,
    relative: bool = False,
) -> Options:
    if worker is not None and (isinstance(worker, str) or not isinstance(worker, Sequence)):
        raise TypeError("worker must be (index, count), or a sequence of those")
    pairs = [worker] if worker and not isinstance(worker[0], Sequence) else worker or ()
    workers = tuple(
        (operator.index(i), operator.index(n)) for i, n in cast("Iterable[tuple[int, int]]", pairs)
    )
    return Options(workers, by, drop_remainder, tuple((split_map or {}).items()), relative)
