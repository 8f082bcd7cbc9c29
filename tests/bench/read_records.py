"""read_records.py records|loop DIR [digest]: reads every record of an indexed directory.

It prints its seconds to standard error, or with `digest` the records' number and checksum.
"""

import struct
import sys
import time
import zlib

import tfdsname


def records(plan, use):
    for record in plan.records():
        if use:
            use(record)


def loop(plan, use):
    """Checks nothing. It is no generator, which would slow it."""
    for row in plan:
        with open(row.path, "rb") as file:
            while header := file.read(12):
                record = file.read(struct.unpack("<QI", header)[0])
                file.read(4)
                if use:
                    use(record)


how, folder, *digest = sys.argv[1:]
read = {"records": records, "loop": loop}[how]
plan = tfdsname.open_dataset(folder).plan()
if digest:
    sums = [0]
    read(plan, lambda record: sums.append(zlib.crc32(record, sums[-1])))
    print(len(sums) - 1, sums[-1])
else:
    start = time.perf_counter()
    read(plan, None)
    print(time.perf_counter() - start, file=sys.stderr)
