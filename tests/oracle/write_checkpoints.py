"""Writes the Delta checkpoints of tests/data/delta with pyarrow.

Usage: write_checkpoints.py FOLDER
"""

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

SIZE = 3232  # of the sample in tests/cli/tables.sh
TEXT = pa.string()
ADD = {
    "path": TEXT,
    "partitionValues": pa.map_(TEXT, TEXT),
    "size": pa.int64(),
    "stats": TEXT,
    "deletionVector": pa.struct({"storageType": TEXT, "cardinality": pa.int64()}),
}
SCHEMA = pa.schema(
    {
        "add": pa.struct(ADD),
        "remove": pa.struct({"path": TEXT}),
        "sidecar": pa.struct({"path": TEXT}),
        "protocol": pa.struct({"minReaderVersion": pa.int32(), "readerFeatures": pa.list_(TEXT)}),
    }
)
PROTOCOL = {
    "protocol": {"minReaderVersion": 3, "readerFeatures": ["v2Checkpoint", "deletionVectors"]}
}


def add(path, **more):
    return {"add": {"path": path, "size": SIZE, **more}}


def main(folder):
    def write(name, rows, **options):
        table = pa.Table.from_pylist(rows, SCHEMA)
        pq.write_table(
            table, folder / f"{name}.parquet", store_schema=False, write_statistics=False, **options
        )

    folder.mkdir(exist_ok=True)
    files = [add("b.parquet"), {"remove": {"path": "a.parquet"}}]
    write("plain", [PROTOCOL, *files], compression="none", use_dictionary=False)
    write("files", files)
    write("protocol", [PROTOCOL])
    write("sidecars", [PROTOCOL, {"sidecar": {"path": "s%201.parquet"}}])
    write("zstd", [PROTOCOL, *files], compression="zstd")
    write(
        "encoded",
        [PROTOCOL, *files],
        use_dictionary=False,
        column_encoding={"add.path": "DELTA_BYTE_ARRAY"},
    )
    write("vectors", [PROTOCOL, add("b.parquet", deletionVector={"storageType": "u"})])
    values = [
        {"k": str(i % 3) if i else None, "split": "test" if i % 4 else "train"} for i in range(20)
    ]
    rows = [PROTOCOL, *(add(f"p%20{i}.parquet", partitionValues=v) for i, v in enumerate(values))]
    small = {"row_group_size": 12, "data_page_size": 1, "write_batch_size": 5}
    write("pages-1", rows, write_page_checksum=True, **small)
    write("pages-2", rows, data_page_version="2.0", **small)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
