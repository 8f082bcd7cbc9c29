"""Writes a Delta checkpoint of COUNT files to standard output, without a Parquet library."""

import struct
import sys

I32, I64, BINARY, LIST, STRUCT = 5, 6, 8, 9, 12
PAGE_ROWS = 10000


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def fields(*items):
    """A Thrift struct, from (id, type, value). A list holds structs."""
    out, last = b"", 0
    for number, kind, value in items:
        out += bytes([(number - last) << 4 | kind])
        last = number
        if kind in (I32, I64):
            out += varint(2 * value)
        elif kind == LIST:
            out += b"\xfc" + varint(len(value)) + b"".join(value)
        else:
            out += (varint(len(value)) if kind == BINARY else b"") + value
    return out + b"\0"


def page(rows, values):
    """All of its rows have a value, or none has."""
    levels = varint(2 * rows) + bytes([bool(values)])
    body = struct.pack("<I", len(levels)) + levels + values
    data = fields((1, I32, rows), (2, I32, 0), (3, I32, 3), (4, I32, 3))
    return fields((1, I32, 0), (2, I32, len(body)), (3, I32, len(body)), (5, STRUCT, data)) + body


def path(i):
    text = b"day=%d/part-00000-%036d-c000.snappy.parquet" % (i // 1000, i)
    return struct.pack("<I", len(text)) + text


def main(count):
    pages = [range(at, min(at + PAGE_ROWS, count)) for at in range(0, count, PAGE_ROWS)]
    columns = [
        b"".join([page(1, b""), *(page(len(rows), b"".join(map(path, rows))) for rows in pages)]),
        page(1, b"") + page(count, struct.pack("<q", 2000) * count),
        page(1, struct.pack("<i", 1)) + page(count, b""),
    ]
    schema = [
        fields((4, BINARY, b"schema"), (5, I32, 2)),
        fields((3, I32, 1), (4, BINARY, b"add"), (5, I32, 2)),
        fields((1, I32, 6), (3, I32, 0), (4, BINARY, b"path")),
        fields((1, I32, 2), (3, I32, 0), (4, BINARY, b"size")),
        fields((3, I32, 1), (4, BINARY, b"protocol"), (5, I32, 1)),
        fields((1, I32, 1), (3, I32, 0), (4, BINARY, b"minReaderVersion")),
    ]
    chunks, at = [], 4
    for column in columns:
        place = fields((4, I32, 0), (5, I64, count + 1), (7, I64, len(column)), (9, I64, at))
        chunks.append(fields((3, STRUCT, place)))
        at += len(column)
    group = fields((1, LIST, chunks), (3, I64, count + 1))
    footer = fields((1, I32, 1), (2, LIST, schema), (3, I64, count + 1), (4, LIST, [group]))
    sys.stdout.buffer.writelines(
        [b"PAR1", *columns, footer, struct.pack("<I", len(footer)), b"PAR1"]
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))
