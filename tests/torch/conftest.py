import io
import json
import struct
import tarfile

import numpy
import pyarrow.parquet
import pytest
import tfdsname


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::tfdsname.DatasetWarning")
    config.addinivalue_line("filterwarnings", "ignore:This DataLoader will create")


def shards(folder, extension, ends):
    """Each shard's path, with the numbers of its examples."""
    folder.mkdir()
    for i, (start, stop) in enumerate(zip([0, *ends], ends)):
        yield folder / f"train-{i:05}-of-{len(ends):05}.{extension}", range(start, stop)


def lines(name, numbers):
    return "".join(f'"{name} {n}"\n' for n in numbers).encode()


def write_tar(path, numbers):
    with tarfile.open(path, "w") as archive:
        for n in numbers:
            member, text = tarfile.TarInfo(f"{n}.text"), f"tar {n}".encode()
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))


def write_mds(path, numbers):
    """Gives the shard's entry in index.json."""
    columns = {
        "column_encodings": ["str"],
        "column_names": ["text"],
        "column_sizes": [None],
        "compression": None,
        "format": "mds",
        "hashes": [],
        "size_limit": None,
        "version": 2,
    }
    config = json.dumps(columns).encode()
    texts = [f"mds {n}".encode() for n in numbers]
    samples = [struct.pack("<I", len(text)) + text for text in texts]
    offsets = numpy.cumsum([4 * (len(samples) + 2) + len(config), *map(len, samples)])
    head = struct.pack(f"<{len(offsets) + 1}I", len(samples), *offsets)
    size = path.write_bytes(head + config + b"".join(samples))
    raw = {"basename": path.name, "bytes": size, "hashes": {}}
    return {**columns, "raw_data": raw, "zip_data": None, "samples": len(samples)}


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A folder for each format. An example says which source it is of, and its number."""
    top = tmp_path_factory.mktemp("data")
    for path, numbers in shards(top / "lines", "jsonl", [11, 30, 37, 61]):
        path.write_bytes(lines("lines", numbers))
    for path, numbers in shards(top / "zstd", "jsonl.zst", [40, 47, 90]):
        path.write_bytes(pyarrow.compress(lines("zstd", numbers), "zstd", asbytes=True))
    for path, numbers in shards(top / "parquet", "parquet", [25, 70]):
        table = pyarrow.table({"text": [f"parquet {n}" for n in numbers], "n": numbers})
        pyarrow.parquet.write_table(table, path, row_group_size=10)
    for path, numbers in shards(top / "tar", "tar", [13, 20, 41]):
        write_tar(path, numbers)
    entries = [write_mds(*shard) for shard in shards(top / "mds", "mds", [17, 53])]
    (top / "mds/index.json").write_text(json.dumps({"shards": entries, "version": 2}))
    for path, numbers in shards(top / "arrays", "npy", [20, 50]):
        numpy.save(path, numpy.array([numpy.full((2, 3), n, "int32") for n in numbers]))
    for name in ("lines", "zstd", "tar"):
        assert tfdsname.index(top / name)
    return top


@pytest.fixture(params=[None, 6], ids=["whole", "lanes"])
def lanes(request):
    return request.param
