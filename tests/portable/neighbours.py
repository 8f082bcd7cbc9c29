"""neighbours.py NAME...: loads each library in turn, and after each uses all that are loaded.

It runs beside the sample data. Everything is loaded globally, which is when symbols can clash.
"""

import ctypes
import io
import os
import sys
from pathlib import Path

sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)


def use_tfdsname():
    import tfdsname

    plan = tfdsname.open_dataset("digits").plan("train[:50%]")
    assert sum(row.take for row in plan) == 502
    for name in ("jsonl-zst", "jsonl-gz", "mds-zstd", "hf-parquet"):
        assert not tfdsname.check(f"layouts/{name}", deep=True).findings
    sound = next(Path("layouts/jsonl-zst").rglob("*.zst")).read_bytes()
    Path("cut.jsonl.zst").write_bytes(sound[:-9])
    assert tfdsname.check("./cut.jsonl.zst", deep=True).findings


def use_pyarrow():
    import pyarrow.parquet

    table, file = pyarrow.table({"n": range(10_000)}), io.BytesIO()
    pyarrow.parquet.write_table(table, file, compression="zstd")
    assert pyarrow.parquet.read_table(file) == table


def use_torch():
    import torch

    assert (torch.ones(64, 64) @ torch.ones(64, 64)).sum() == 64**3


def use_glib():
    glib = ctypes.CDLL("libglib-2.0.so.0", ctypes.RTLD_GLOBAL)
    assert glib.g_regex_match_simple(b"^a+$", b"aaa", 0, 0)
    found = [ctypes.cast(one.g_free, ctypes.c_void_p).value for one in (glib, ctypes.CDLL(None))]
    assert found[0] == found[1], "the process gets another GLib than the system's"


def use_openssl():
    import hashlib
    import ssl

    assert hashlib.sha256(b"abc").hexdigest().startswith("ba7816bf8f01cfea")
    assert ssl.create_default_context().get_ciphers()


for count in range(1, len(sys.argv)):
    for name in sys.argv[1 : count + 1]:
        globals()[f"use_{name}"]()
