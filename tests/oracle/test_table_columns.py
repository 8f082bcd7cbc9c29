"""Rows of Hive partitions and Delta tables, compared with pyarrow's and deltalake's."""

import json
import pickle
from datetime import date, datetime, timezone
from decimal import Decimal

import deltalake
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
import tfdsname
from tfdsname.torch import Loader


def save(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def as_text(rows):
    """In no order. Unlike ==, it tells 1 from True and 1.0."""
    return sorted(repr([(k, type(v), str(v)) for k, v in row.items()]) for row in rows)


def agree(folder, expected, columns=None):
    wanted = as_text({name: row[name] for name in columns or row} for row in expected)
    dataset = tfdsname.open_dataset(folder)
    records = pickle.loads(pickle.dumps(dataset.records(columns=columns)))
    assert as_text(records[:]) == wanted
    assert as_text(dataset.plan(shuffle=1).records(columns=columns)) == wanted
    for order in {}, {"seed": 1}, {"seed": 1, "lanes": 2, "window": 2}:
        assert as_text(tfdsname.Mix(folder, **order).records(columns=columns)) == wanted


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
@pytest.mark.parametrize(
    "values",
    [
        [1, -2, None],
        ["007", "8", "9"],
        ["1", "2", "x"],
        [1, 2, 1 << 31],
        ["a/b", "é =%41", None],
        ["1.5", "true", ""],
    ],
)
def test_hive_partitions(tmp_path, values, kind):
    table = pa.table({"id": range(6), "key": values * 2, "day": [9, 10] * 3})
    pa.dataset.write_dataset(
        table, tmp_path, format=kind, partitioning=["key", "day"], partitioning_flavor="hive"
    )
    expected = pa.dataset.dataset(tmp_path, format=kind, partitioning="hive").to_table().to_pylist()
    for columns in None, ["day", "id"], ["key"], ["id"]:
        agree(tmp_path, expected, columns)


def test_a_selection_keeps_the_type(tmp_path):
    for value in "1", "x":
        save(tmp_path / f"key={value}/part-0.parquet", id=[0])
    for _ in "loose", "indexed":
        rows = tfdsname.open_dataset(tmp_path, where="key=1").records()
        assert list(rows) == [{"id": 0, "key": "1"}]
        tfdsname.index(tmp_path, force=True)


def test_a_files_own_column_stays_and_directories_above_add_none(tmp_path):
    save(tmp_path / "run=3/data/key=01/part-0.parquet", key=["01"])
    agree(tmp_path / "run=3/data", [{"key": "01"}])
    with pytest.raises(tfdsname.NotFoundError, match="no column 'run'"):
        tfdsname.open_dataset(tmp_path / "run=3/data").records(columns=["run"])[0]


def test_the_loader(tmp_path):
    for value in 1, 2:
        save(tmp_path / f"key={value}/part-0.parquet", id=[0, 1])
    loader = Loader(tfdsname.Mix(tmp_path), batch_size=4, epochs=1, num_workers=1, columns=["key"])
    assert [batch["key"].tolist() for batch in loader] == [[1, 1, 2, 2]]


@pytest.mark.parametrize(
    "values",
    [
        pa.array(["007", "a/b %41", None]),
        pa.array([1, -(1 << 40), None]),
        pa.array([True, False, None]),
        pa.array([0.1, 2, None], pa.float32()),
        pa.array([0.1, 1e30, None]),
        pa.array([Decimal("1.50"), Decimal("20.00"), None]),
        pa.array([date(2024, 2, 29), date(1969, 1, 1), None]),
        pa.array([datetime(2024, 1, 2, 3, 4, 5, 600), datetime(2024, 1, 1), None]),
        pa.array([datetime(2024, 1, 2, 3, tzinfo=timezone.utc), None, None]),
        pa.array([b"\x01\xff", b"a", None]),
    ],
    ids=lambda values: str(values.type),
)
def test_delta_partitions(tmp_path, values):
    table = pa.table({"key": values, "id": range(3)})
    deltalake.write_deltalake(tmp_path, table, partition_by=["key"])
    agree(tmp_path, table.to_pylist())
    agree(tmp_path, table.to_pylist(), ["key"])
    assert tfdsname.index(tmp_path).passed
    agree(tmp_path, table.to_pylist())


def test_a_column_that_the_log_added(tmp_path):
    deltalake.write_deltalake(tmp_path, pa.table({"id": [1]}))
    wider = pa.table({"id": [2], "w": ["x"]})
    deltalake.write_deltalake(tmp_path, wider, mode="append", schema_mode="merge")
    assert not tfdsname.check(tmp_path).findings
    for columns in None, ["w"], ["w", "id"]:
        agree(tmp_path, [{"id": 1, "w": None}, {"id": 2, "w": "x"}], columns)
    assert tfdsname.index(tmp_path).passed
    assert not tfdsname.check(tmp_path).findings


def logged(folder, value, **columns):
    """A table of mapped columns, whose directory's name contradicts its log."""
    path = "key=1/part-0.parquet"
    save(folder / path, **columns)
    fields = [
        {"name": name, "type": "long", "metadata": {"delta.columnMapping.physicalName": stored}}
        for name, stored in [("id", "col-1"), ("key", "col-2")]
    ]
    about = {
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": ["key"],
        "configuration": {"delta.columnMapping.mode": "name"},
    }
    size = (folder / path).stat().st_size
    actions = [
        {"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}},
        {"metaData": about},
        {"add": {"path": path, "size": size, "partitionValues": {"col-2": value}}},
    ]
    (folder / "_delta_log").mkdir()
    (folder / f"_delta_log/{0:020}.json").write_text("\n".join(map(json.dumps, actions)))
    return folder


@pytest.mark.filterwarnings("ignore:.*maps its columns")
def test_only_the_log_counts(tmp_path):
    agree(logged(tmp_path / "a", "7", **{"col-1": [5], "dropped": [6]}), [{"id": 5, "key": 7}])
    with pytest.raises(tfdsname.Error, match=r"key=x of .* can't be read as long"):
        tfdsname.open_dataset(logged(tmp_path / "b", "x", **{"col-1": [5]})).records()[0]
    with pytest.raises(tfdsname.Error, match="none of the columns"):
        tfdsname.open_dataset(logged(tmp_path / "c", "7", other=[5])).records()[0]
