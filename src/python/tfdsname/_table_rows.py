"""Turns pyarrow's rows into dicts, with the values that its to_pylist() gives.

pyarrow makes a scalar object for each number in a list, so such lists are read from its buffers.
With `as_arrays`, each list of numbers that has no null in it is a NumPy array of its own.
"""

from __future__ import annotations

import importlib
import itertools
import struct
from collections.abc import Iterable
from functools import cache
from typing import Any

from ._table_columns import Example

UNCONVERTIBLE = (ValueError, ArithmeticError)
"""What a value raises if Python has no object for it."""


@cache
def _number_codes() -> dict[int, str]:
    """The struct module's code for each of pyarrow's type ids."""
    pyarrow = importlib.import_module("pyarrow")
    names = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
    pairs = zip([*names, "float32", "float64"], "bBhHiIqQfd", strict=True)
    return {getattr(pyarrow, name)().id: code for name, code in pairs}


@cache
def _offset_codes() -> dict[int, str | None]:
    """The same for the offsets of each type of list. A list of fixed length has none."""
    pyarrow = importlib.import_module("pyarrow")
    item = pyarrow.null()
    kinds = pyarrow.list_(item), pyarrow.large_list(item), pyarrow.list_(item, 1)
    return {kind.id: code for kind, code in zip(kinds, ("i", "q", None), strict=True)}


def _is_list_of_numbers(kind: Any) -> bool:
    """At any depth."""
    if kind.id not in _offset_codes():
        return False
    return kind.value_type.id in _number_codes() or _is_list_of_numbers(kind.value_type)


def _numbers(array: Any, code: str, count: int) -> Any:
    """A memoryview of the array's second buffer, which has its values or its offsets."""
    size = struct.calcsize(code)
    data: Any = memoryview(array.buffers()[1] or b"")
    return data[array.offset * size : (array.offset + count) * size].cast(code)


def _bounds(lists: Any) -> list[int]:
    """Where each list starts in `lists.values`, and where the last one ends."""
    if code := _offset_codes()[lists.type.id]:
        return list(_numbers(lists, code, len(lists) + 1))
    size = lists.type.list_size
    return [(lists.offset + i) * size for i in range(len(lists) + 1)]


def _lists(lists: Any, as_arrays: bool) -> list[Any]:
    bounds = _bounds(lists)
    first = bounds[0]
    items = lists.values.slice(first, bounds[-1] - first)
    spans = [slice(start - first, stop - first) for start, stop in itertools.pairwise(bounds)]
    if not (code := _number_codes().get(items.type.id)):
        inner = _values(items, as_arrays)
        made = [inner[span] for span in spans]
    else:
        numbers = _numbers(items, code, len(items))
        if as_arrays:
            numbers = importlib.import_module("numpy").asarray(numbers)
        made = [numbers[span].copy() if as_arrays else numbers[span].tolist() for span in spans]
        if items.null_count:
            parts = (items[span] for span in spans)
            pairs = zip(parts, made, strict=True)
            made = [part.to_pylist() if part.null_count else one for part, one in pairs]
    if lists.null_count:
        return [None if lists[i].values is None else one for i, one in enumerate(made)]
    return made


def _values(column: Any, as_arrays: bool) -> list[Any]:
    if not (_is_list_of_numbers(column.type) and len(column)):
        values: list[Any] = column.to_pylist()
        return values
    if hasattr(column, "chunks"):
        return [one for chunk in column.chunks for one in _values(chunk, as_arrays)]
    return _lists(column, as_arrays)


def to_rows(batch: Any, as_arrays: bool = False) -> list[Example]:
    """All the rows of a valid batch or table."""
    rows: list[Example] = [{} for _ in range(batch.num_rows)]
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        for row, value in zip(rows, _values(column, as_arrays), strict=True):
            row[name] = value
    return rows


def to_row(columns: Iterable[tuple[str, Any]], number: int, as_arrays: bool = False) -> Example:
    """One row, from each column's name and array."""
    return {
        name: _values(column.slice(number, 1), as_arrays)[0]
        if column.type.num_fields and _is_list_of_numbers(column.type)
        else column[number].as_py()
        for name, column in columns
    }
