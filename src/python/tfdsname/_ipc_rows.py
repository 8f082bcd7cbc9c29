"""Some rows of an uncompressed Arrow batch, read without the rest of it.

pyarrow can do that only through a memory map, and then a file that shrinks kills the process.
"""

from __future__ import annotations

import enum
import importlib
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._ipc import Body
from ._ranges import File


class _Kind(enum.Enum):
    NULL = enum.auto()
    FIXED = enum.auto()
    BYTES = enum.auto()
    LIST = enum.auto()
    FIXED_LIST = enum.auto()
    STRUCT = enum.auto()


_BUFFERS = {
    _Kind.NULL: 0,
    _Kind.FIXED: 2,
    _Kind.BYTES: 3,
    _Kind.LIST: 2,
    _Kind.FIXED_LIST: 1,
    _Kind.STRUCT: 1,
}


class _Array(NamedTuple):
    """Where a column, or a part of one, lies in every batch."""

    kind: _Kind
    width: int
    """The bits of a value or an offset, or the length of a fixed list."""
    type: Any
    extension: Any
    node: int
    buffer: int
    children: list[_Array]


class _OtherTypeError(Exception):
    """A dictionary, union, view or run-end encoding, whose rows don't lie in one stretch."""


def _shape(types: Any, one: Any) -> tuple[_Kind, int]:
    if types.is_null(one):
        return _Kind.NULL, 0
    if types.is_primitive(one) or types.is_decimal(one) or types.is_fixed_size_binary(one):
        return _Kind.FIXED, one.bit_width
    if types.is_string(one) or types.is_binary(one):
        return _Kind.BYTES, 32
    if types.is_large_string(one) or types.is_large_binary(one):
        return _Kind.BYTES, 64
    if types.is_list(one) or types.is_map(one):
        return _Kind.LIST, 32
    if types.is_large_list(one):
        return _Kind.LIST, 64
    if types.is_fixed_size_list(one):
        return _Kind.FIXED_LIST, one.list_size
    if types.is_struct(one):
        return _Kind.STRUCT, 0
    raise _OtherTypeError


class Slicer:
    """Cuts rows out of the batches of one schema."""

    def __init__(self, schema: Any, fields: Sequence[int]) -> None:
        self._pyarrow = importlib.import_module("pyarrow")
        self._nodes = self._buffers = 0
        arrays = [self._place(field.type) for field in list(schema)[: max(fields) + 1]]
        self._arrays = [arrays[i] for i in fields]
        self._schema = self._pyarrow.schema([schema.field(i) for i in fields])
        self._is_whole = len(arrays) == len(schema)

    @classmethod
    def of(cls, schema: Any, fields: Sequence[int]) -> Slicer | None:
        """None if the types don't allow it."""
        try:
            return cls(schema, fields) if fields else None
        except _OtherTypeError:
            return None

    def _place(self, one: Any) -> _Array:
        extension = one if isinstance(one, self._pyarrow.BaseExtensionType) else None
        if extension is not None:
            one = extension.storage_type
        kind, width = _shape(self._pyarrow.types, one)
        node, buffer = self._nodes, self._buffers
        self._nodes, self._buffers = node + 1, buffer + _BUFFERS[kind]
        children = [self._place(one.field(i).type) for i in range(one.num_fields)]
        return _Array(kind, width, one, extension, node, buffer, children)

    def cut(self, file: File, body: Body, rows: int, start: int, stop: int) -> Any:
        """A valid batch of those rows, out of `rows`. Damage raises ValueError."""
        spare = (len(body.nodes) - self._nodes, len(body.buffers) - self._buffers)
        if min(spare) < 0 or (self._is_whole and any(spare)):
            raise ValueError("the batch does not fit the schema")
        if any(body.nodes[array.node][0] != rows for array in self._arrays):
            raise ValueError("a column is not as long as its batch")
        cutting = _Cutting(self._pyarrow, file, body)
        arrays = [cutting.cut(array, start, stop) for array in self._arrays]
        batch = self._pyarrow.RecordBatch.from_arrays(arrays, schema=self._schema)
        batch.validate(full=True)
        return batch


class _Cutting(NamedTuple):
    pyarrow: Any
    file: File
    body: Body

    def cut(self, array: _Array, start: int, stop: int) -> Any:
        length, nulls = self.body.nodes[array.node]
        if not 0 <= start <= stop <= length:
            raise ValueError("an offset points outside its array")
        if array.kind is _Kind.NULL:
            made = self.pyarrow.nulls(stop - start)
        else:
            valid = self._bits(array.buffer, start, stop) if nulls else None
            data, start_below, stop_below = self._data(array, start, stop)
            children = [self.cut(child, start_below, stop_below) for child in array.children]
            if self.pyarrow.types.is_map(array.type):
                _require_keys(children[0])
            buffers = [
                None if one is None else self.pyarrow.py_buffer(one) for one in (valid, *data)
            ]
            made = self.pyarrow.Array.from_buffers(
                array.type, stop - start, buffers, children=children
            )
        return made if array.extension is None else array.extension.wrap_array(made)

    def _data(self, array: _Array, start: int, stop: int) -> tuple[list[bytes], int, int]:
        """The buffers after the one for nulls, and the rows of the children that they refer to."""
        kind, width, buffer = array.kind, array.width, array.buffer + 1
        if kind is _Kind.STRUCT:
            return [], start, stop
        if kind is _Kind.FIXED_LIST:
            return [], start * width, stop * width
        if kind is _Kind.FIXED and width == 1:
            return [self._bits(buffer, start, stop)], 0, 0
        if kind is _Kind.FIXED:
            return [self._bytes(buffer, start * width // 8, stop * width // 8)], 0, 0
        offsets, first, last = self._offsets(buffer, width // 8, start, stop)
        if kind is _Kind.BYTES:
            return [offsets, self._bytes(buffer + 1, first, last)], 0, 0
        return [offsets], first, last

    def _offsets(self, buffer: int, size: int, start: int, stop: int) -> tuple[bytes, int, int]:
        """The same offsets counted from 0, and the first and last as they were."""
        if start == stop:  # an empty array need not have any
            return bytes(size), 0, 0
        code = f"<{stop - start + 1}{'i' if size == 4 else 'q'}"
        offsets = struct.unpack(code, self._bytes(buffer, start * size, (stop + 1) * size))
        first = offsets[0]
        return struct.pack(code, *[offset - first for offset in offsets]), first, offsets[-1]

    def _bits(self, buffer: int, start: int, stop: int) -> bytes:
        data = self._bytes(buffer, start // 8, (stop + 7) // 8)
        return (int.from_bytes(data, "little") >> start % 8).to_bytes(len(data), "little")

    def _bytes(self, buffer: int, start: int, stop: int) -> bytes:
        offset, size = self.body.buffers[buffer]
        if not (0 <= start <= stop <= size and self.body.holds(offset, size)):
            raise ValueError("an offset points outside its buffer")
        data = self.file.read_at(self.body.place[0] + offset + start, stop - start)
        if len(data) < stop - start:
            raise ValueError("the file ends early")
        return data


def _require_keys(entries: Any) -> None:
    """pyarrow aborts the process when it is handed a map with a null key."""
    if entries.null_count or entries.field(0).null_count:
        raise ValueError("a map has a null key")
