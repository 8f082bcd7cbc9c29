"""Writes a sound TFRecord header for the length that is its argument."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "bench"))
from inputs import header

sys.stdout.buffer.write(header(int(sys.argv[1])))
