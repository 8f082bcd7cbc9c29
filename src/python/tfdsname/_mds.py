"""The values of an MDS sample's columns. Nothing here runs code that a shard holds."""

from __future__ import annotations

import json
import struct
from decimal import Decimal
from functools import lru_cache

from ._values import (
    MALFORMED,
    Decoder,
    array,
    as_stored,
    counted_pieces,
    image_file,
    malformed,
    number,
)

# Each type's code in the struct module, and its number in an array that names its own type.
_NUMBERS = {
    "uint8": ("B", 8),
    "int8": ("b", 9),
    "uint16": ("H", 16),
    "int16": ("h", 17),
    "float16": ("e", 18),
    "uint32": ("I", 32),
    "int32": ("i", 33),
    "float32": ("f", 34),
    "uint64": ("Q", 64),
    "int64": ("q", 65),
    "float64": ("d", 66),
}
_TYPES = {mark: name for name, (_, mark) in _NUMBERS.items()}

_PLAIN: dict[str, Decoder] = {
    "str": bytes.decode,
    "json": lambda data: json.loads(data.decode()),
    "str_int": int,
    "str_float": float,
    "str_decimal": lambda data: Decimal(data.decode()),
    "int": number("q"),
    **{name: number(code) for name, (code, _) in _NUMBERS.items()},
}


def _scalar(dtype: str) -> Decoder:
    return lambda data: array(data, 0, dtype, ())[()]


# A list starts with four bytes that are not used.
_FULL: dict[str, Decoder] = {
    **_PLAIN,
    **{name: _scalar(name) for name in _NUMBERS},
    "pil": image_file,
    "jpeg_array": counted_pieces,
    "jpegarray": counted_pieces,
    "list[jpeg]": lambda data: counted_pieces(data, 4),
    "list[png]": lambda data: counted_pieces(data, 4),
    "list[pil]": lambda data: list(map(image_file, counted_pieces(data, 4))),
}


def _ndarray(details: str) -> Decoder:
    """`details` is "", "TYPE" or "TYPE:SHAPE". What it leaves out precedes each value."""
    fixed_type, _, dimensions = details.partition(":")
    if fixed_type and fixed_type not in _NUMBERS:
        raise ValueError(f"MDS has no type {fixed_type!r}")
    fixed_shape = tuple(map(int, dimensions.split(","))) if dimensions else None

    def decode_array(data: bytes) -> object:
        dtype, shape, at = fixed_type, fixed_shape, 0
        if not dtype:
            (mark,), at = struct.unpack_from("B", data), 1
            if not (dtype := _TYPES.get(mark, "")):
                raise ValueError(f"MDS has no type {mark}")
        if shape is None:
            rank, width = divmod(struct.unpack_from("B", data, at)[0], 4)
            shape = struct.unpack_from(f"<{rank}{'BHIQ'[width]}", data, at + 1)
            at += 1 + (rank << width)
        return array(data, at, dtype, shape)

    return decode_array


@lru_cache(256)
def _decoder(encoding: bytes, is_full: bool) -> Decoder:
    name, _, details = encoding.decode().partition(":")
    if is_full and name == "ndarray":
        return _ndarray(details)
    return (_FULL if is_full else _PLAIN).get(name, as_stored)


def decode(
    data: bytes, encoding: bytes, column: str, example: int, is_full: bool = False
) -> object:
    """Text, JSON and numbers are decoded; with `is_full` also arrays and lists of images."""
    try:
        return _decoder(encoding, is_full)(data)
    except MALFORMED as cause:
        what = f"column {column!r} of example {example}"
        raise malformed(what, encoding.decode(errors="replace"), cause) from None
