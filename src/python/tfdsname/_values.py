"""Values that MDS and LitData store alike. None of this runs code that a shard holds."""

from __future__ import annotations

import importlib
import io
import itertools
import math
import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ._errors import Code, Error, bad_argument, from_note

Decoder = Callable[[bytes], Any]

MALFORMED = (ValueError, ArithmeticError, RecursionError, struct.error)
"""What a decoder raises for bytes that are no value of its encoding."""

_PACKAGES = {"numpy": "NumPy", "torch": "PyTorch", "PIL.Image": "Pillow"}
_PNG_MODES = ("1", "L", "LA", "RGB", "RGBA", "I;16")


def malformed(what: str, encoding: str, cause: Exception) -> Error:
    if isinstance(cause, Error):
        return cause
    return from_note((Code.DAMAGED, f"{what} is no valid {encoding}: {cause}", None, None, None))


@cache
def module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as cause:
        package = _PACKAGES[name]
        raise bad_argument(
            f"decode=True needs {package} for these examples: {cause}", f"install {package}"
        ) from None


def as_stored(data: bytes) -> bytes:
    return data


def number(code: str) -> Decoder:
    unpack = struct.Struct("<" + code).unpack
    return lambda data: unpack(data)[0]


def require_size(size: int, shape: Sequence[int], itemsize: int) -> None:
    if size != (wanted := math.prod(shape) * itemsize):
        raise ValueError(f"its shape {tuple(shape)} takes {wanted} bytes, but it has {size}")


def array(data: bytes, start: int, dtype: str, shape: Sequence[int] | None) -> Any:
    """A NumPy array of the bytes from `start` on. It is a copy, so it is aligned and writable."""
    numpy = module("numpy")
    kind = numpy.dtype(dtype)
    if shape is not None:
        require_size(len(data) - start, shape, kind.itemsize)
    flat = numpy.frombuffer(data, kind.newbyteorder("<"), offset=start).astype(kind)
    return flat if shape is None else flat.reshape(shape)


def pieces(data: bytes, start: int, count: int) -> list[bytes]:
    """At `start` are the sizes of `count` pieces, and the pieces fill the rest."""
    first = start + 4 * count
    if first > len(data):
        raise ValueError(f"it ends inside the sizes of its {count} parts")
    sizes = struct.unpack_from(f"<{count}I", data, start)
    bounds = list(itertools.accumulate(sizes, initial=first))
    if bounds[-1] != len(data):
        raise ValueError(f"its parts take {bounds[-1]} bytes, but it has {len(data)}")
    return [data[at:end] for at, end in itertools.pairwise(bounds)]


def counted_pieces(data: bytes, start: int = 0) -> list[bytes]:
    return pieces(data, start + 4, struct.unpack_from("<I", data, start)[0])


def image_file(data: bytes) -> bytes:
    """Pillow's raw pixels have no file, so they get a lossless one: PNG, or TIFF for rare modes."""
    width, height, length = struct.unpack_from("<III", data)
    mode, pixels = data[12 : 12 + length].decode(), data[12 + length :]
    wrong_size = ValueError(f"{len(pixels)} bytes are not {width} by {height} pixels")
    if not 0 < width * height <= 8 * len(pixels):
        raise wrong_size
    image, file = module("PIL.Image").frombytes(mode, (width, height), pixels), io.BytesIO()
    if len(image.tobytes()) != len(pixels):
        raise wrong_size
    try:
        image.save(file, "PNG" if mode in _PNG_MODES else "TIFF", compress_level=0)
    except OSError as cause:
        raise bad_argument(f"no image file holds pixels of mode {mode!r}: {cause}") from None
    return file.getvalue()
