"""Parquet files with a CRC on each page, written without pyarrow."""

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
    head = bytes([min(len(items), 15) << 4 | items[0][0]])
    head += varint(len(items)) if len(items) >= 15 else b""
    return LIST, head + b"".join(data for _, data in items)


def struct(fields):
    """`fields` goes from rising ids to values."""
    steps = zip([0, *fields], fields.items())
    parts = (bytes([now - last << 4 | kind]) + data for last, (now, (kind, data)) in steps)
    return STRUCT, b"".join(parts) + b"\0"


def page(data):
    size = integer(len(data))
    crc = int.from_bytes(zlib.crc32(data).to_bytes(4, "big"), "big", signed=True)
    rows = integer(len(data) // 8)
    values = struct({1: rows, 2: integer(PLAIN), 3: integer(RLE), 4: integer(RLE)})
    return struct({1: integer(DATA_PAGE), 2: size, 3: size, 4: integer(crc), 5: values})[1] + data


def file_of(groups, columns, pages, rows_in_page):
    """Row groups of columns of random numbers."""
    rng = random.Random(11)
    names = [text(b"n%d" % i) for i in range(columns)]
    rows = integer(rows_in_page * pages, I64)
    data, described = bytearray(b"PAR1"), []
    for _ in range(groups):
        chunks, group_start = [], len(data)
        for name in names:
            chunk = b"".join(page(rng.randbytes(8 * rows_in_page)) for _ in range(pages))
            size, start = integer(len(chunk), I64), integer(len(data), I64)
            column = {1: integer(INT64), 2: list_of(integer(PLAIN)), 3: list_of(name)}
            column |= {4: integer(UNCOMPRESSED), 5: rows, 6: size, 7: size, 9: start}
            chunks.append(struct({2: start, 3: struct(column)}))
            data += chunk
        size = integer(len(data) - group_start, I64)
        described.append(struct({1: list_of(*chunks), 2: size, 3: rows}))
    schema = list_of(
        struct({4: text(b"schema"), 5: integer(columns)}),
        *(struct({1: integer(INT64), 3: integer(REQUIRED), 4: name}) for name in names),
    )
    total = integer(rows_in_page * pages * groups, I64)
    _, footer = struct({1: integer(1), 2: schema, 3: total, 4: list_of(*described)})
    return bytes(data) + footer + len(footer).to_bytes(4, "little") + b"PAR1"


def shard():
    """64 MiB in one row group of one column."""
    return file_of(1, 1, PAGES, ROWS)


def wide_shard():
    """20 row groups of 1,000 columns and 50 rows."""
    return file_of(20, 1000, 1, 50)
