"""decode=True: the completer that has a reader give MDS and LitData items decoded."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from . import _core, _mds
from ._description import from_file
from ._errors import Error, bad_argument, from_note
from ._litdata import Items
from ._plan_files import PlanFiles
from ._planned import Planned
from ._storage import Storage

Completer = Callable[[Any, int, int], Any]
_FORMATS = ("mds", "litdata")
_FILES_KEPT = 4096


def _blamed(path: str, cause: Error) -> Error:
    return from_note((cause.code, f"{path}: {cause.message}", cause.hint, None, None))


class _Decoding:
    """`path_of` takes a source, and a file's place in its plan. `other` completes other formats."""

    # The reader calls this for each column of an MDS sample.
    decode_column = staticmethod(partial(_mds.decode, is_full=True))

    def __init__(
        self,
        formats: Sequence[str | None],
        storage: Storage,
        path_of: Callable[[int, int], str],
        row_of: Callable[[int], int] = int,
        other: Completer | None = None,
    ) -> None:
        if not any(name in _FORMATS for name in formats):
            found = " or ".join(sorted(set(map(str, formats))))
            raise bad_argument(f"decode is for {' and '.join(_FORMATS)}, not {found}")

        @lru_cache(_FILES_KEPT)
        def items_in(folder: str) -> Items:
            path = os.path.join(folder, "index.json")
            try:
                return Items(from_file(path, storage, "it"))
            except Error as cause:
                raise _blamed(path, cause) from None

        @lru_cache(_FILES_KEPT)
        def chunk(source: int, row: int) -> tuple[str, Items]:
            path = path_of(source, row)
            return path, items_in(os.path.dirname(path))

        self._formats, self._chunk, self._row_of, self._other = formats, chunk, row_of, other

    def __call__(self, example: Any, source: int, place: int) -> Any:
        # With `tokens`, the library has already made an array.
        if self._formats[source] != "litdata" or type(example) is not bytes:
            return self._other(example, source, place) if self._other else example
        path, items = self._chunk(source, self._row_of(place))
        try:
            return items.decode(example)
        except Error as cause:
            raise _blamed(path, cause) from None


def for_plan(planned: Planned) -> Completer:
    opened, files = planned.opened, PlanFiles(planned)
    formats, storage = [opened.description.file_format], opened.source.storage
    return _Decoding(formats, storage, lambda _, row: files.row(row)[0].path, files.row_of)


def for_mix(
    mix: object, formats: Sequence[str], storage: Storage, other: Completer | None
) -> Completer:
    return _Decoding(formats, storage, lambda *at: _core.mix_row(mix, *at)[0], other=other)
