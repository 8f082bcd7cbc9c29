"""No changed byte of an indexed Parquet or Arrow file is delivered, in any way of reading."""

import random

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tfdsname

ROWS = [{"id": i, "text": random.Random(i).randbytes(150).hex()} for i in range(100)]


def backwards(records):
    return (records[i] for i in reversed(range(len(records))))


WAYS = {
    "in order": lambda place: tfdsname.open_dataset(place).plan().records(),
    "backwards": lambda place: backwards(tfdsname.open_dataset(place).records()),
    "a batch": lambda place: tfdsname.open_dataset(place).records()[10:90],
    "mixed": lambda place: tfdsname.Mix(place, seed=1).records(stop=100),
    "in lanes": lambda place: tfdsname.Mix(place, seed=1, lanes=2, window=4).records(stop=100),
}


def write(kind, folder):
    table = pa.Table.from_pylist(ROWS)
    if kind == "parquet":
        pq.write_table(table, folder / "train.parquet", compression="none", row_group_size=30)
    else:
        new = pa.ipc.new_file if kind == "file" else pa.ipc.new_stream
        with new(folder / "train.arrow", table.schema) as writer:
            writer.write_table(table, 30)
    (shard,) = folder.iterdir()
    assert tfdsname.index(folder)
    return shard


@pytest.mark.parametrize("is_remote", [False, True])
@pytest.mark.filterwarnings("ignore:.*without lanes is slow")
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
def test_a_flipped_bit_is_never_delivered(kind, way, is_remote, tmp_path):
    shard = write(kind, tmp_path)
    place = f"memory://{tmp_path.name}" if is_remote else str(tmp_path)

    def store(data):
        shard.write_bytes(data)
        for path in tmp_path.iterdir():
            fsspec.filesystem("memory").pipe(f"/{tmp_path.name}/{path.name}", path.read_bytes())

    whole = shard.read_bytes()
    store(whole)
    sound = list(WAYS[way](place))
    for row in 15, 50, 85:
        data = bytearray(whole)
        data[whole.index(ROWS[row]["text"].encode()) + 7] ^= 1
        store(data)
        got = []
        with pytest.raises(tfdsname.Error, match="changed since it was indexed"):
            got.extend(WAYS[way](place))
        assert got == sound[: len(got)]
