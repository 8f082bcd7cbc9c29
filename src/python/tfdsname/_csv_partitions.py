"""Adds the values of its partitions to a CSV file's row, which the library has read."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from . import _core
from ._plan_files import PlanFiles
from ._planned import Planned
from ._table_columns import Example, TableColumns, TableFile

Completer = Callable[[Any, int, int], Any]
_FILES_KEPT = 4096


def _values(columns: TableColumns, file: TableFile) -> Example:
    return {name: columns.partition_value(file, name) for name in columns.partition_types}


def _joined(row: Example | list[Any], values: Example) -> Any:
    if isinstance(row, list):
        return [*row, *values.values()]
    for name, value in values.items():
        row.setdefault(name, value)
    return row


def for_plan(planned: Planned) -> Completer | None:
    """It takes a row, any source, and the row's number. None if there are no partitions."""
    columns = TableColumns(planned.dataset, None)
    if not columns.partition_types:
        return None
    files = PlanFiles(planned)
    values = lru_cache(_FILES_KEPT)(lambda at: _values(columns, files.row(at)[0]))
    return lambda row, _, number: _joined(row, values(files.row_of(number)))


def for_mix(mix: object, sources: list[int]) -> Completer | None:
    """It takes a row, its source, and its file's place in that source's plan."""
    columns = {source: TableColumns(_core.mix_dataset(mix, source), None) for source in sources}
    columns = {source: one for source, one in columns.items() if one.partition_types}

    @lru_cache(_FILES_KEPT)
    def values(source: int, at: int) -> Example:
        return _values(columns[source], TableFile(*_core.mix_row(mix, source, at)))

    def complete(row: Any, source: int, at: int) -> Any:
        return _joined(row, values(source, at)) if source in columns else row

    return complete if columns else None
