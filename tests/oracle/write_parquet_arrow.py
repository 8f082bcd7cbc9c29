"""Writes tests/data/containers/{parquet,arrow} with pyarrow, which also gives the rows."""

import base64
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as pe
from pyarrow import feather

ROOT = Path(__file__).resolve().parent.parent / "data/containers"
FLAT = pa.table({"id": range(7), "word": list("abcabca")})
NESTED = pa.table(
    {
        "boxes": [[{"at": [1.5, None], "seen": True}], [], None],
        "tags": pa.array([[("a", 1)], [], [("b", 2)]], pa.map_(pa.string(), pa.int8())),
    }
)


class PlainKeys(pe.KmsClient):
    def wrap_key(self, key, master):
        return base64.b64encode(key)


def encrypted(plaintext_footer):
    config = pe.EncryptionConfiguration(
        footer_key="f",
        column_keys={"c": ["word"]},
        plaintext_footer=plaintext_footer,
        double_wrapping=False,
    )
    factory = pe.CryptoFactory(lambda _: PlainKeys())
    return {
        "encryption_properties": factory.file_encryption_properties(
            pe.KmsConnectionConfig(), config
        )
    }


def write_short_chunk(path):
    """As parquet-mr before 1.2.9, whose chunk sizes leave out the dictionary page's header."""
    pq.write_table(FLAT.select(["word"]), path, compression="none", write_statistics=False)
    metadata = pq.read_metadata(path)
    chunk = metadata.row_group(0).column(0)
    dictionary = 3 * len(b"\1\0\0\0a")
    header = chunk.data_page_offset - chunk.dictionary_page_offset - dictionary
    size, writer = chunk.total_compressed_size, metadata.created_by.encode()
    data = path.read_bytes()
    for old, new in [
        (bytes([0x16, 2 * size] * 2), bytes([0x16, 2 * size, 0x16, 2 * (size - header)])),
        (writer, b"parquet-mr version 1.2.8".ljust(len(writer))),
    ]:
        if data.count(old) != 1:
            raise ValueError(f"{old!r} is not in {path} once")
        data = data.replace(old, new)
    path.write_bytes(data)
    return path.name, pq.read_table(path).num_rows


def write_parquet(folder):
    def write(name, table, **settings):
        pq.write_table(table, folder / name, **settings)
        return name, pq.read_metadata(folder / name).num_rows

    yield write("groups.parquet", FLAT, row_group_size=3, compression="none")
    yield write("nested.parquet", NESTED, compression="zstd", data_page_version="2.0")
    yield write("indexed.parquet", FLAT, write_page_index=True, write_page_checksum=True)
    yield write(
        "crc-v2.parquet",
        FLAT,
        write_page_checksum=True,
        data_page_version="2.0",
        use_dictionary=False,
        data_page_size=1,
        write_batch_size=2,
        row_group_size=4,
        bloom_filter_options={"id": {"ndv": 8}},
    )
    yield write_short_chunk(folder / "short-chunk.parquet")
    yield write("no-rows.parquet", FLAT.slice(0, 0))
    wide = pa.table({f"c{i}": [i, 0] for i in range(70)})
    yield write("wide.parquet", wide, store_schema=False, write_statistics=False, version="1.0")
    yield write("signed.parquet", FLAT, **encrypted(plaintext_footer=True))
    pq.ParquetWriter(folder / "no-groups.parquet", FLAT.schema).close()
    yield "no-groups.parquet", pq.read_metadata(folder / "no-groups.parquet").num_rows
    pq.write_table(FLAT, folder / "encrypted.parquet", **encrypted(plaintext_footer=False))
    yield "encrypted.parquet", "-"
    part = pq.read_metadata(folder / "groups.parquet")
    part.set_file_path("groups.parquet")
    pq.write_metadata(FLAT.schema, folder / "_metadata", [part])
    yield "_metadata", "-"


def write_arrow(folder):
    def write(name, batches, schema=None, as_file=False, **settings):
        new = pa.ipc.new_file if as_file else pa.ipc.new_stream
        options = pa.ipc.IpcWriteOptions(**settings)
        with new(str(folder / name), schema or batches[0].schema, options=options) as writer:
            for batch in batches:
                writer.write_batch(batch)
        reader = (pa.ipc.open_file if as_file else pa.ipc.open_stream)(folder / name)
        return name, reader.read_all().num_rows

    flat = FLAT.to_batches(3)
    growing = [pa.record_batch({"w": pa.array(list(w)).dictionary_encode()}) for w in ("ab", "abc")]
    legacy = {"use_legacy_format": True, "metadata_version": pa.ipc.MetadataVersion.V4}
    yield write("stream.arrow", flat)
    yield write("legacy.arrow", flat, **legacy)
    yield write("no-batches.arrow", [], FLAT.schema)
    yield write("nested-zstd.arrow", NESTED.to_batches(), compression="zstd")
    yield write("dictionaries.arrow", growing)
    yield write("deltas.arrow", growing, emit_dictionary_deltas=True)
    yield write("file.arrow", flat, as_file=True)
    yield write("file-legacy.arrow", flat, as_file=True, **legacy)
    yield write("file-deltas.arrow", growing, as_file=True, emit_dictionary_deltas=True)
    yield write("file-no-batches.arrow", [], FLAT.schema, as_file=True)
    feather.write_feather(NESTED, folder / "lz4.feather", compression="lz4", chunksize=2)
    yield "lz4.feather", feather.read_table(folder / "lz4.feather").num_rows


for container, write_all in ("parquet", write_parquet), ("arrow", write_arrow):
    (ROOT / container).mkdir(parents=True, exist_ok=True)
    lines = [f"{name} {rows}\n" for name, rows in write_all(ROOT / container)]
    (ROOT / container / "expected.txt").write_text("".join(lines))
