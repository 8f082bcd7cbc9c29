"""Sets up the library's reader for a mix, with a loader for its tables."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from . import _core
from ._errors import Code, Error, bad_argument, from_note
from ._options import Columns, Options, _number, chosen_columns
from ._planned import TABLE_FORMATS
from ._reader import Reader
from ._storage import Storage

MixColumns = Sequence[str] | Mapping[str, Sequence[str]] | None
_MOST_JOBS = 1024
# The library's default, and the share of the memory in which the layouts of tables are kept.
_USUAL_MEMORY, _LAYOUTS_SHARE = 1 << 30, 32


class Sources(NamedTuple):
    mix: object
    names: tuple[str, ...]
    formats: tuple[str, ...]
    storage: Storage
    is_scattered: bool
    """It is shuffled without lanes."""
    path_at: Callable[[int], str]
    phase_without: Callable[[int], str | None]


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


def _loader(
    sources: Sources, columns: Mapping[int, Columns], memory: int, as_arrays: bool, defers: bool
) -> object:
    from ._table_columns import TableColumns, TableFile
    from ._table_loader import Loader, Source
    from ._tables import Tables

    def file_of(number: int, row: int) -> TableFile:
        return TableFile(*_core.mix_row(sources.mix, number, row))

    formats = {i: name for i, name in enumerate(sources.formats) if name in TABLE_FORMATS}
    budget, made = memory // _LAYOUTS_SHARE // len(formats), {}
    for i, file_format in formats.items():
        chosen = TableColumns(_core.mix_dataset(sources.mix, i), columns.get(i))
        tables = Tables(file_format, sources.storage, chosen, budget, as_arrays)
        made[i] = Source(tables, partial(file_of, i), True, sources.is_scattered, defers)
        made[i].require_columns(_core.mix_lasting_row(sources.mix, i))
    return Loader(made)


def read(
    sources: Sources,
    walk: object,
    names: tuple[str, ...] | None,
    columns: MixColumns,
    memory: int | None,
    jobs: int,
    decode: bool,
    as_arrays: bool,
    defers: bool,
) -> Reader:
    """With `names`, each example comes with its position and its source's name."""

    def blame(cause: ValueError, position: int) -> Exception:
        if not isinstance(cause, Error):
            return cause
        message = f"position {position}: {sources.path_at(position)}: {cause.message}"
        hint = cause.hint
        is_of_file = cause.code in (Code.DAMAGED, Code.NOT_FOUND)
        if is_of_file and (phase := sources.phase_without(position)):
            offer = f"to go on without the file, add to 'phases': {phase}"
            hint = f"{hint}; {offer}" if hint else offer
        return from_note((cause.code, message, hint, None, None))

    memory = _USUAL_MEMORY if memory is None else _number("memory", memory, 1)
    reading = Options().handle(storage=sources.storage)
    _core.options_set_reading(reading, memory, min(_number("jobs", jobs), _MOST_JOBS))
    formats = {i: name for i, name in enumerate(sources.formats) if name in TABLE_FORMATS}
    by_source = _columns_by_source(sources.names, formats, columns)
    loader = _loader(sources, by_source, memory, as_arrays, defers) if formats else None
    complete = None
    if of_csv := [i for i, name in enumerate(sources.formats) if name == "csv"]:
        from ._csv_partitions import for_mix

        complete = for_mix(sources.mix, of_csv)
    if decode:
        from . import _decoding

        complete = _decoding.for_mix(sources.mix, sources.formats, sources.storage, complete)
    return Reader(walk, reading, loader, complete, names, blame)
