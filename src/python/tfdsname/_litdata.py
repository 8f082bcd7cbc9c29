"""Decodes LitData's items by the index.json beside their chunk. It never unpickles."""

from __future__ import annotations

import json
import struct
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from ._errors import Code, Error, bad_argument, from_note
from ._values import (
    MALFORMED,
    Decoder,
    array,
    as_stored,
    counted_pieces,
    image_file,
    malformed,
    module,
    number,
    pieces,
    require_size,
)

# LitData names a type by its place in one of these lists.
_TORCH_TYPES = (
    *("float32", "float32", "float64", "float64", "complex64", "complex64", "complex128"),
    *("complex128", "float16", "float16", "bfloat16", "uint8", "int8", "int16", "int16"),
    *("int32", "int32", "int64", "int64", "bool", "uint16"),
)
_NUMPY_TYPES = (
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128", "bool"),
)
_SEQUENCES: dict[str, Callable[[Any], Any]] = {
    "builtins.list": list,
    "builtins.tuple": tuple,
    "collections.namedtuple": tuple,
    "collections.deque": deque,
}
_MAPPINGS: dict[str, Callable[[Any], Any]] = {
    "builtins.dict": dict,
    "collections.defaultdict": dict,
    "collections.OrderedDict": OrderedDict,
}

Builder = Callable[[Iterator[Any]], Any]


def _type_at(types: Sequence[str], place: int) -> str:
    if not 0 <= place < len(types):
        raise ValueError(f"its type {place} is no type of numbers")
    return types[place]


def _numpy(data: bytes, start: int, place: int, shape: Sequence[int] | None) -> Any:
    return array(data, start, _type_at(_NUMPY_TYPES, place), shape)


def _tensor(data: bytes, start: int, place: int, shape: Sequence[int] | None) -> Any:
    torch, size = module("torch"), len(data) - start
    dtype = getattr(torch, _type_at(_TORCH_TYPES, place))
    shape = (size // dtype.itemsize,) if shape is None else shape
    require_size(size, shape, dtype.itemsize)
    try:
        if not size:
            return torch.empty(shape, dtype=dtype, device="cpu")
        return torch.frombuffer(bytearray(memoryview(data)[start:]), dtype=dtype).view(shape)
    except RuntimeError as cause:
        raise ValueError(cause) from None


def _with_header(make: Callable[..., Any], data: bytes) -> Any:
    # Newer releases write a tensor's header big-endian. Its type and rank are below 256.
    order = ">" if any(data[3:8:4]) else "<"
    place, rank = struct.unpack_from(order + "II", data)
    return make(data, 8 + 4 * rank, place, struct.unpack_from(f"{order}{rank}I", data, 8))


_DECODERS: dict[str, Decoder] = {
    "str": bytes.decode,
    "text": bytes.decode,
    "bool": number("?"),
    "int": number("q"),
    "float": number("d"),
    "numpy": partial(_with_header, _numpy),
    "tensor": partial(_with_header, _tensor),
    "pil": image_file,
    "jpeg_array": counted_pieces,
}
_FLAT = {"no_header_numpy": _numpy, "no_header_tensor": _tensor}


def _decoder(encoding: str) -> Decoder:
    name, _, details = encoding.partition(":")
    if name in _FLAT:
        return partial(_FLAT[name], start=0, place=int(details), shape=None)
    return _DECODERS.get(name, as_stored)


def _builder(spec: Any) -> tuple[Builder, int]:
    """A function that puts values into the spec's containers, and how many values it takes."""
    kind = spec["type"]
    if kind is None:
        return next, 1
    children = list(map(_builder, spec["children_spec"]))
    builders, count = [one for one, _ in children], sum(count for _, count in children)
    if kind in _SEQUENCES:
        return lambda values: _SEQUENCES[kind]([build(values) for build in builders]), count
    if kind not in _MAPPINGS:
        raise bad_argument(f"its items hold a {kind}, which only LitData can make")
    context = spec["context"]
    keys = json.loads(context) if isinstance(context, str) else context["dict_context"]
    named = dict(zip(keys, builders, strict=True)).items()
    return lambda values: _MAPPINGS[kind]({key: build(values) for key, build in named}), count


class Items:
    """The decoder for the chunks of one index.json."""

    def __init__(self, index: bytes) -> None:
        try:
            root = json.loads(index)
            config = root["config"]
            if config.get("encryption"):
                raise bad_argument("its items are encrypted, so only LitData can decode them")
            self._encodings = list(config["data_format"])
            self._decoders = list(map(_decoder, self._encodings))
            self._build, count = _builder(json.loads(config["data_spec"])[1])
            if count != len(self._decoders):
                raise ValueError(f"data_spec has {count} values, data_format {len(self._decoders)}")
            # An item that was written for TokensLoader is its tokens, with no size before them.
            self._is_bare = count == 1 and any(one.get("dim") for one in root["chunks"])
        except Error:
            raise
        except (*MALFORMED, LookupError, TypeError, AttributeError) as cause:
            why = f"it lacks {cause}" if isinstance(cause, KeyError) else cause
            message = f"its config does not describe the items: {why}"
            raise from_note((Code.METADATA, message, None, None, None)) from None

    def decode(self, data: bytes) -> Any:
        try:
            parts = [data] if self._is_bare else pieces(data, 0, len(self._decoders))
        except ValueError as cause:
            raise malformed("an example", "LitData item", cause) from None
        values: list[Any] = []
        try:
            for decoder, part in zip(self._decoders, parts):
                values.append(decoder(part))
        except MALFORMED as cause:
            what = f"value {len(values)} of an example"
            raise malformed(what, self._encodings[len(values)], cause) from None
        return self._build(iter(values))
