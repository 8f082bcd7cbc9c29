"""Writes tests/data/containers/{tar,jsonl,zip} with the real libraries, which also count.

It needs webdataset, datasets, torch and numpy, and the programs GNU tar and zip.
"""

import io
import json
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

import datasets
import numpy as np
import torch
import webdataset

DATA = Path(__file__).resolve().parent.parent / "data" / "containers"
# Most of these try a corner of WebDataset's rule for keys.
NAMES = ["a.jpg", "a.seg.png", "README", "a.cls", "__meta__/b.txt", "d/.x", "d/.y", "e.f/.x", ".z"]
NAMES += ["e.f/a.jpg", "a.txt", "p" * 120 + "/1.a", "q" * 120 + "/1.b", "größe.txt"]
LONG = ["雪" * 60 + "1.jpg", "雪" * 60 + "1.cls", "雪" * 60 + "2.jpg"]


def write_tars(out: Path, scratch: Path) -> None:
    with webdataset.TarWriter(str(out / "webdataset.tar")) as writer:
        for i in range(2):
            writer.write({"__key__": f"{i:06d}", "txt": "x" * 512 * i, "cls": i})
    for name, form, names in [
        ("ustar", tarfile.USTAR_FORMAT, NAMES),
        ("gnu", tarfile.GNU_FORMAT, LONG),
        ("pax", tarfile.PAX_FORMAT, LONG),
    ]:
        with tarfile.open(
            out / f"{name}.tar", "w", format=form, pax_headers={"comment": "all"}
        ) as tar:
            for member in names:
                tar.addfile(tarfile.TarInfo(member))
            link = tarfile.TarInfo("link.jpg")
            link.type, link.linkname = tarfile.SYMTYPE, names[0]
            tar.addfile(link)

    # The two ways to state a size of 8 GiB or more, here on a small member.
    info = tarfile.TarInfo("a.bin")
    info.pax_headers = {"size": "600"}
    pax = info.tobuf(tarfile.PAX_FORMAT)
    gnu = bytearray(tarfile.TarInfo("b.bin").tobuf(tarfile.GNU_FORMAT))
    gnu[124:136] = b"\x80" + (600).to_bytes(11, "big")
    gnu[148:156] = b"%06o\0 " % tarfile.calc_chksums(gnu)[0]
    data = (b"x" * 600).ljust(1024, b"\0")
    (out / "sizes.tar").write_bytes(pax + data + gnu + data + bytes(1024))

    (scratch / "s.txt").write_text("text")
    with (scratch / "s.bin").open("wb") as sparse:
        for i in range(6):
            sparse.seek(i << 16)
            sparse.write(b"x")
    for name, flags in [
        ("v7", ["--format=v7", "s.txt"]),
        ("sparse-gnu", ["--format=gnu", "--sparse", "--hole-detection=raw", "s.bin", "s.txt"]),
        ("sparse-pax", ["--format=pax", "--sparse", "--hole-detection=raw", "s.bin", "s.txt"]),
    ]:
        command = ["tar", "-b1", "--owner=0", "--group=0", "-cf", out / f"{name}.tar", *flags]
        subprocess.run(command, cwd=scratch, check=True)


def describe_tar(path: Path) -> str:
    samples = sum(1 for _ in webdataset.WebDataset(str(path), shardshuffle=False))
    with tarfile.open(path) as tar:
        tar.getmembers()
        end, size = tar.offset + 1024, path.stat().st_size
    return f"{samples} {end}-{size}" if end < size else str(samples)


def write_lines(out: Path, _scratch: Path) -> None:
    rows = [{"text": 'a "雪"\n😀\\', "n": [1, -20.5e30]}, {"text": "", "n": []}]
    datasets.Dataset.from_list(rows).to_json(out / "datasets.jsonl")
    values = [[float("nan"), {"a": float("-inf")}], float("inf"), "NaN", None, 10**25, rows[0]]
    (out / "python.jsonl").write_text("".join(json.dumps(value) + "\n" for value in values))
    text = "\r\n \t\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    (out / "windows.jsonl").write_bytes(text.encode("utf-8-sig"))
    (out / "latin1.jsonl").write_bytes(json.dumps(["größe"], ensure_ascii=False).encode("latin-1"))


def load_lines(data: bytes) -> list[object] | None:
    lines = io.BytesIO(data.removeprefix(b"\xef\xbb\xbf"))
    try:
        return [json.loads(line.decode(errors="replace")) for line in lines if line.strip()]
    except ValueError:
        return None


def describe_lines(path: Path) -> str:
    data = path.read_bytes()
    silent = [n for n in range(1, len(data)) if load_lines(data[:n]) is not None]
    return " ".join(map(str, [len(load_lines(data)), *silent]))


def write_zips(out: Path, scratch: Path) -> None:
    torch.save({"w": torch.ones(3)}, out / "torch.zip")
    torch.serialization.set_crc32_options(False)
    torch.save({"w": torch.ones(3)}, out / "no-crcs.zip")
    with zipfile.ZipFile(out / "bzip2.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.txt", "text " * 40)
    np.savez(out / "stored.npz", a=np.arange(5), b=np.eye(2))
    np.savez_compressed(out / "deflated.npz", a=np.arange(50))
    zipfile.ZipFile(out / "empty.zip", "w").close()
    with zipfile.ZipFile(out / "nested.zip", "w") as archive:
        for name in ("deflated.npz", "empty.zip", "torch.zip"):
            archive.writestr(f"雪/{name}", (out / name).read_bytes())
        archive.comment = b"a comment"
    (scratch / "a.txt").write_text("text " * 40)
    for name, flag in [("zip64.zip", "-fz"), ("descriptors.zip", "-fd")]:
        subprocess.run(["zip", "-qX", flag, out / name, "a.txt"], cwd=scratch, check=True)


def describe_zip(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        if any(member.CRC for member in archive.infolist()) and archive.testzip():
            raise ValueError(f"{path} is damaged")
    return "-"


def main() -> None:
    for name, write, describe in [
        ("tar", write_tars, describe_tar),
        ("jsonl", write_lines, describe_lines),
        ("zip", write_zips, describe_zip),
    ]:
        out = DATA / name
        out.mkdir(parents=True, exist_ok=True)
        for old in out.iterdir():
            old.unlink()
        with tempfile.TemporaryDirectory() as scratch:
            write(out, Path(scratch))
        lines = [f"{path.name} {describe(path)}\n" for path in sorted(out.iterdir())]
        (out / "expected.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
