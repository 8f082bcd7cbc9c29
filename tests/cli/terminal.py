"""Usage: terminal.py COMMAND...  Runs it on a terminal, and prints all that the terminal got.

An escape is shown as <ESC>, and each carriage return starts a line. Once the text in $UNTIL is
shown, the command is interrupted.
"""

import contextlib
import os
import signal
import subprocess
import sys

ours, theirs = os.openpty()
settings = os.environ | {"NO_COLOR": "1", "TERM": "xterm"}
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
child = subprocess.Popen(sys.argv[1:], stdout=theirs, stderr=theirs, env=settings)
os.close(theirs)
shown = b""
until = os.environb.get(b"UNTIL")
with contextlib.suppress(OSError):  # a terminal that nobody holds open gives EIO
    while piece := os.read(ours, 65536):
        shown += piece
        if until and until in piece:
            child.send_signal(signal.SIGINT)
shown = shown.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\x1b", b"<ESC>")
sys.stdout.buffer.write(shown)
sys.exit(child.wait())
