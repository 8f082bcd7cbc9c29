"""Writes a sound TFRecord header for the length that is its argument."""

import struct
import sys

length = struct.pack("<Q", int(sys.argv[1]))
crc = 0xFFFFFFFF
for byte in length:
    crc ^= byte
    for _ in range(8):
        crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
crc ^= 0xFFFFFFFF
masked = ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
sys.stdout.buffer.write(length + struct.pack("<I", masked))
