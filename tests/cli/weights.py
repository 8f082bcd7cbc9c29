"""weights.py PATH BYTES: writes a sparse safetensors or GGUF file with one tensor of that size."""

import json
import struct
import sys

path, size = sys.argv[1], int(sys.argv[2])
if path.endswith(".gguf"):
    header = struct.pack("<4sIQQ Q1sIQIQ", b"GGUF", 3, 1, 0, 1, b"w", 1, size // 4, 0, 0)
    header += bytes(-len(header) % 32)
else:
    text = json.dumps({"w": {"dtype": "U8", "shape": [size], "data_offsets": [0, size]}}).encode()
    header = struct.pack("<Q", len(text)) + text
with open(path, "wb") as out:
    out.write(header)
    out.truncate(len(header) + size)
