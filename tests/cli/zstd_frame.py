"""zstd_frame.py BITS: wraps standard input in a zstd frame with a window of 2^BITS bytes."""

import sys

BLOCK = 1 << 17  # the largest block, so BITS must be 17 or more
out = sys.stdout.buffer
out.write(b"\x28\xb5\x2f\xfd\0" + bytes([int(sys.argv[1]) - 10 << 3]))
while block := sys.stdin.buffer.read(BLOCK):
    out.write((len(block) << 3).to_bytes(3, "little") + block)
out.write(b"\1\0\0")
