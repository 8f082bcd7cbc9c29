"""Holds the conversion of rows to pyarrow's own."""

import numpy as np
import pyarrow as pa
import pytest
import tfdsname
from tfdsname import _reader
from tfdsname._table_rows import to_row, to_rows

LISTS = [[1, 2], None, [3, None], [4, 5], [6, 127]]
NUMBERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "f4", "f8"]


@pytest.mark.parametrize("number", NUMBERS)
def test_any_slice_is_what_pyarrow_gives(number):
    item = pa.type_for_alias(number)
    table = pa.table(
        {
            "list": pa.array(LISTS, pa.list_(item)),
            "large": pa.chunked_array([LISTS[:2], [], LISTS[2:]], pa.large_list(item)),
            "fixed": pa.array(LISTS, pa.list_(item, 2)),
            "empty": pa.array([[]] * 5, pa.list_(item)),
            "nested": pa.array([LISTS, [], None, [[]], LISTS[3:]], pa.list_(pa.list_(item))),
            "words": [["a"]] * 5,
        }
    )
    columns = list(zip(table.schema.names, table.columns, strict=True))
    for start in range(5):
        assert repr(to_row(columns, start)) == repr(table.to_pylist()[start])
        for stop in range(start, 6):
            assert repr(to_rows(table[start:stop])) == repr(table[start:stop].to_pylist())


def test_lists_of_numbers_as_arrays():
    batch = pa.record_batch({"ids": pa.array(LISTS, pa.list_(pa.uint16()))})
    first, absent, with_null, *_ = (row["ids"] for row in to_rows(batch, as_arrays=True))
    assert (first.dtype, first.tolist(), first.flags.writeable) == (np.uint16, [1, 2], True)
    assert (absent, with_null) == (None, [3, None])
    assert to_row([("ids", batch[0])], 4, as_arrays=True)["ids"].tolist() == [6, 127]


def test_nothing_that_pyarrow_borrowed_is_left_to_wait_for(tmp_path):
    table = pa.table({"id": pa.array(["a", "b"] * 50).dictionary_encode()})
    with pa.ipc.new_file(tmp_path / "train.arrow", table.schema) as writer:
        writer.write_table(table, 10)
    records = tfdsname.open_dataset(tmp_path).records()
    assert records[:] == list(records) == table.to_pylist()
    _reader._close_all()
    assert not _reader._lent
