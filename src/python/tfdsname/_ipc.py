"""Where an Arrow file's batches lie. pyarrow can't count or pass over one without reading it."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

from ._ranges import File, Range

MAGIC = b"ARROW1"
_SCHEMA, _DICTIONARY, _BATCH = 1, 2, 3
_USUAL_HEADER = 4096


class _Table(NamedTuple):
    """A FlatBuffers table. Reading past its buffer raises struct.error."""

    data: bytes
    at: int

    def unpack(self, code: str, at: int) -> int:
        if at < 0:
            raise ValueError("a header points outside itself")
        return int(struct.unpack_from("<" + code, self.data, at)[0])

    def _find(self, field: int) -> int | None:
        fields = self.at - self.unpack("i", self.at)
        entry = 4 + 2 * field
        offset = self.unpack("H", fields + entry) if entry < self.unpack("H", fields) else 0
        return self.at + offset if offset else None

    def number(self, field: int, code: str) -> int:
        at = self._find(field)
        return 0 if at is None else self.unpack(code, at)

    def has(self, field: int) -> bool:
        return self._find(field) is not None

    def pairs(self, field: int) -> list[tuple[int, int]]:
        """A vector of structures that are two longs each."""
        data, at = self.child(field)
        end = at + 4 + 16 * self.unpack("I", at)
        return list(struct.iter_unpack("<qq", data[at + 4 : end]))

    def child(self, field: int) -> _Table:
        at = self._find(field)
        if at is None:
            raise ValueError("a header lacks a field")
        return _Table(self.data, at + self.unpack("I", at))


def _root(data: bytes) -> _Table:
    return _Table(data, struct.unpack_from("<I", data)[0])


class _Message(NamedTuple):
    kind: int
    header: _Table
    place: Range
    body: int
    """Where that starts."""


def _message(file: File, start: int) -> _Message | None:
    """None at the end of a stream."""
    data = file.read_at(start, _USUAL_HEADER)
    prefix = 8 if data.startswith(b"\xff" * 4) else 4  # older writers have no such mark
    length = struct.unpack_from("<I", data, prefix - 4)[0] if data else 0
    if not length:
        return None
    if prefix + length > len(data):
        data = file.read_at(start, prefix + length)
    message = _root(data[prefix : prefix + length])
    size = prefix + length + message.number(3, "Q")
    if start + size > file.size:
        raise ValueError(f"the message at byte {start} ends past the end of the file")
    return _Message(
        message.number(1, "B"), message.child(2), (start, size), start + prefix + length
    )


class Batch(NamedTuple):
    rows: int
    place: Range
    is_compressed: bool
    messages: tuple[Range, ...] = ()
    """In a stream: the schema, the dictionaries that are in force, and the batch itself."""


def batches_of_stream(file: File) -> Iterator[Batch]:
    schema = _message(file, 0)
    if not schema or schema.kind != _SCHEMA:
        raise ValueError("it does not start with a schema")
    dictionaries: dict[int, list[Range]] = {}
    at = sum(schema.place)
    while message := _message(file, at):
        kind, header, place, _ = message
        if kind == _DICTIONARY:
            key, is_delta = header.number(0, "q"), header.number(2, "B")
            dictionaries[key] = [*(dictionaries.get(key, []) if is_delta else []), place]
        elif kind == _BATCH:
            needed = (one for ranges in dictionaries.values() for one in ranges)
            yield Batch(header.number(0, "Q"), place, header.has(3), (schema.place, *needed, place))
        else:
            raise ValueError(f"the message at byte {at} is no batch")
        at = sum(place)


def _footer(file: File) -> _Table:
    end = file.size - 4 - len(MAGIC)
    length, magic = struct.unpack("<I6s", file.read_at(end, 10))
    if magic != MAGIC:
        raise ValueError("it has no footer")
    return _root(file.read_at(end - length, length))


def batches_of_file(file: File) -> Iterator[Batch]:
    blocks = _footer(file).child(3)
    for i in range(blocks.unpack("I", blocks.at)):
        message = _message(file, blocks.unpack("Q", blocks.at + 4 + 24 * i))
        if not message or message.kind != _BATCH:
            raise ValueError(f"the footer's batch {i} is not there")
        yield Batch(message.header.number(0, "Q"), message.place, message.header.has(3))


def is_little_endian(file: File, is_stream: bool) -> bool:
    if not is_stream:
        return not _footer(file).child(1).number(0, "h")
    schema = _message(file, 0)
    return schema is not None and not schema.header.number(0, "h")


class Body(NamedTuple):
    """The arrays of a batch, each followed by its children."""

    place: Range
    nodes: list[tuple[int, int]]
    """Each array's length, and how many nulls it has."""
    buffers: list[Range]
    """Counted from the start of the body."""

    def holds(self, offset: int, size: int) -> bool:
        return 0 <= offset <= offset + size <= self.place[1]

    def require_buffers_inside(self) -> None:
        if any(size and not self.holds(offset, size) for offset, size in self.buffers):
            raise ValueError("a buffer lies outside its batch")


def body_of(file: File, batch: Batch) -> Body:
    message = _message(file, batch.place[0])
    if not message or (message.kind, message.place) != (_BATCH, batch.place):
        raise ValueError(f"the batch at byte {batch.place[0]} is no longer there")
    place = (message.body, sum(message.place) - message.body)
    return Body(place, message.header.pairs(1), message.header.pairs(2))
