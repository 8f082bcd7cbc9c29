"""A Parquet file with a CRC on each page, written without pyarrow."""

import random
import zlib

PAGES = 64
ROWS = 2**17  # in a page, which makes it pyarrow's default of 1 MiB
I32, I64, BINARY, LIST, STRUCT = 5, 6, 8, 9, 12  # Thrift's compact types
INT64, PLAIN, RLE, REQUIRED, DATA_PAGE, UNCOMPRESSED = 2, 0, 3, 0, 0, 0  # Parquet's enums


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def integer(number, kind=I32):
    return kind, varint(number << 1 ^ number >> 63)


def text(value):
    return BINARY, varint(len(value)) + value


def list_of(*items):
    return LIST, bytes([len(items) << 4 | items[0][0]]) + b"".join(data for _, data in items)


def struct(fields):
    """`fields` goes from rising ids to values."""
    steps = zip([0, *fields], fields.items())
    parts = (bytes([now - last << 4 | kind]) + data for last, (now, (kind, data)) in steps)
    return STRUCT, b"".join(parts) + b"\0"


def page(data):
    size = integer(len(data))
    crc = int.from_bytes(zlib.crc32(data).to_bytes(4, "big"), "big", signed=True)
    values = struct({1: integer(ROWS), 2: integer(PLAIN), 3: integer(RLE), 4: integer(RLE)})
    return struct({1: integer(DATA_PAGE), 2: size, 3: size, 4: integer(crc), 5: values})[1] + data


def shard():
    """64 MiB in one row group, of one column of random numbers."""
    rng = random.Random(11)
    pages = b"".join(page(rng.randbytes(8 * ROWS)) for _ in range(PAGES))
    rows, size, start = (integer(number, I64) for number in (ROWS * PAGES, len(pages), 4))
    name = text(b"n")
    column = {1: integer(INT64), 2: list_of(integer(PLAIN)), 3: list_of(name)}
    column |= {4: integer(UNCOMPRESSED), 5: rows, 6: size, 7: size, 9: start}
    group = struct({1: list_of(struct({2: start, 3: struct(column)})), 2: size, 3: rows})
    schema = list_of(
        struct({4: text(b"schema"), 5: integer(1)}),
        struct({1: integer(INT64), 3: integer(REQUIRED), 4: name}),
    )
    _, footer = struct({1: integer(1), 2: schema, 3: rows, 4: list_of(group)})
    return b"PAR1" + pages + footer + len(footer).to_bytes(4, "little") + b"PAR1"
