"""The values of an MDS sample's columns. Nothing here runs code that a shard holds."""

from __future__ import annotations

import json
import struct
from collections.abc import Callable
from decimal import Decimal

from ._errors import Code, from_note


def _number(code: str) -> Callable[[bytes], object]:
    unpack = struct.Struct("<" + code).unpack
    return lambda data: unpack(data)[0]


_DECODERS: dict[bytes, Callable[[bytes], object]] = {
    b"str": bytes.decode,
    b"json": lambda data: json.loads(data.decode()),
    b"str_int": int,
    b"str_float": float,
    b"str_decimal": lambda data: Decimal(data.decode()),
    b"int": _number("q"),
    b"int8": _number("b"),
    b"int16": _number("h"),
    b"int32": _number("i"),
    b"int64": _number("q"),
    b"uint8": _number("B"),
    b"uint16": _number("H"),
    b"uint32": _number("I"),
    b"uint64": _number("Q"),
    b"float16": _number("e"),
    b"float32": _number("f"),
    b"float64": _number("d"),
}


def decode(data: bytes, encoding: bytes, column: str, example: int) -> object:
    """Text, JSON and numbers are decoded. Any other encoding stays bytes."""
    decoder = _DECODERS.get(encoding)
    try:
        return decoder(data) if decoder else data
    except (ValueError, ArithmeticError, RecursionError, struct.error) as cause:
        message = f"column {column!r} of example {example} is no valid {encoding.decode()}: {cause}"
        raise from_note((Code.DAMAGED, message, None, None, None)) from None
