"""Reading a mix: the library gives all examples but those of tables."""

from __future__ import annotations

import atexit
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import Error, bad_argument, from_note
from ._options import Columns, Options, _number, chosen_columns
from ._records import TABLE_FORMATS

if TYPE_CHECKING:
    from ._mix import Mix
    from ._mix_tables import MixTables

MixColumns = Sequence[str] | Mapping[str, Sequence[str]] | None
_MOST_JOBS = 1024


class MixReader(_core.MixReader, Iterator[Any]):
    """It inherits __next__ from C, so that an example runs no Python."""

    _tables: MixTables | None = None

    def close(self) -> None:
        """Ends its threads, and closes its files."""
        super().close()
        if self._tables:
            self._tables.close()


_readers: weakref.WeakSet[MixReader] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """A thread that reads from a store needs the interpreter, so it must end first."""
    for reader in list(_readers):
        with suppress(RuntimeError):
            reader.close()


def _columns_by_source(
    names: Sequence[str], tables: Mapping[int, str], columns: MixColumns
) -> dict[int, Columns]:
    formats = " and ".join(TABLE_FORMATS)
    if not isinstance(columns, Mapping):
        if columns is not None and not tables:
            raise bad_argument(f"columns is for {formats}, and the mix has no such source")
        return dict.fromkeys(tables, chosen_columns(columns))
    places = {names[i]: i for i in tables}
    for name in columns:
        if name not in places:
            why = f"columns is for {formats}" if name in names else "the mix has no such source"
            raise bad_argument(f"columns names {name!r}, but {why}")
    return {places[name]: chosen_columns(wanted) for name, wanted in columns.items()}


def read(
    mix: Mix,
    new_walk: Callable[[], object],
    names: tuple[str, ...] | None,
    columns: MixColumns,
    memory: int | None,
    jobs: int,
) -> MixReader:
    """With `names`, each example comes with its position and its source's name."""

    def blame(cause: ValueError, position: int) -> Exception:
        if not isinstance(cause, Error):
            return cause
        message = f"position {position}: {mix[position].path}: {cause.message}"
        return from_note((cause.code, message, cause.hint, None, None))

    jobs = min(_number("jobs", jobs), _MOST_JOBS)
    reading = Options().handle(storage=mix._storage)
    _core.options_set_reading(reading, 0 if memory is None else _number("memory", memory, 1), jobs)
    formats = {i: name for i, name in enumerate(mix._formats) if name in TABLE_FORMATS}
    by_source = _columns_by_source(mix._names, formats, columns)
    walk, tables = new_walk(), None
    takers: list[Callable[[], object] | None] = [None] * len(mix._names)
    if formats:
        from ._mix_tables import MixTables

        is_shuffled = mix.seed is not None
        tables = MixTables(mix.capsule, formats, mix._storage, by_source, mix.lanes, is_shuffled)
        for source in formats:
            _core.walk_leave(walk, source, *tables.needs(source))
            takers[source] = tables.take
        tables.start(new_walk(), jobs)
    complete = None
    if sources := [i for i, name in enumerate(mix._formats) if name == "csv"]:
        from ._csv_partitions import for_mix

        complete = for_mix(mix.capsule, sources)
    reader = MixReader(walk, reading, tuple(takers), names, blame, complete)
    reader._tables = tables
    _readers.add(reader)
    return reader
