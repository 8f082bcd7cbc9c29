"""Rows of CSV files, and random tables compared with Python's csv."""

import bz2
import csv
import gzip
import io
import lzma
import pickle
import random

import pytest
import tfdsname

PIECES = [
    "a",
    "bc",
    "7",
    "é",
    "日本",
    " ",
    ",",
    ";",
    "\t",
    "|",
    '"',
    '""',
    "\n",
    "\r\n",
    "\r",
    "\\",
]
PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


@pytest.fixture
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("table")


def random_text(rng, header, width, separator):
    end = rng.choice(["\n", "\r\n"])
    # The first row decides the separator, so it is plain.
    lines = [separator.join(header or [str(rng.randrange(99))] * width)]
    for _ in range(rng.choice([3, 5, 40, 3000])):
        fields = ["".join(rng.choices(PIECES, k=rng.randrange(5))) for _ in range(width)]
        if rng.random() < 0.1:
            fields[-1] = 'a 5" nail'  # a quote within a field is literal
        lines.append(separator.join(spelled(rng, field, separator) for field in fields))
        lines += [""] * rng.choice([0, 0, 0, 0, 1, 2])
    return end.join(lines) + rng.choice(["", end])


def spelled(rng, field, separator):
    is_plain = not field.startswith('"') and not set(field) & {separator, "\r", "\n"}
    return field if is_plain and rng.random() < 0.8 else '"' + field.replace('"', '""') + '"'


@pytest.mark.filterwarnings("ignore:this worker gets nothing")
@pytest.mark.parametrize("seed", range(60))
def test_random_tables_are_read_as_python_reads_them(folder, seed):
    rng = random.Random(seed)
    width = rng.randint(1, 5)
    separator = rng.choice(",;\t|") if width > 1 else ","
    header = rng.choice([None, [f"c{i}" for i in range(width)]])
    kind = rng.choice([".csv", ".tsv"]) if separator == "\t" else ".csv"
    packing, expected = rng.choice(list(PACKERS)), []
    for shard in range(rng.randint(1, 3)):
        text = random_text(rng, header, width, separator)
        stored = text.encode(rng.choice(["utf-8", "utf-8-sig"]))
        (folder / f"train-{shard}{kind}{packing}").write_bytes(PACKERS[packing](stored))
        read = csv.DictReader if header else csv.reader
        expected += filter(None, read(io.StringIO(text, newline=""), delimiter=separator))
    choices = {} if header else {"header": False}
    if kind == ".tsv":
        choices["quotes"] = True
    assert not tfdsname.check(folder, **choices).findings
    for is_indexed in False, True:
        if is_indexed:
            assert tfdsname.index(folder, **choices).passed
            choices = {}
        dataset = pickle.loads(pickle.dumps(tfdsname.open_dataset(folder, **choices)))
        assert dataset.splits["train"].examples == len(expected)
        records = dataset.records()
        assert list(records) == expected
        for number in rng.sample(range(len(expected)), min(len(expected), 5)):
            assert records[number] == expected[number]
        shares = [dataset.plan(worker=(i, 3)).records() for i in range(3)]
        assert [row for share in shares for row in share] == expected
        mix = tfdsname.Mix([{"dataset": folder, **choices}])
        assert list(pickle.loads(pickle.dumps(mix)).records()) == expected


def rows_of(folder, data, name="train.csv", **choices):
    (folder / name).write_bytes(data)
    return list(tfdsname.open_dataset(folder, **choices).records())


def test_an_uncertain_header_needs_the_argument(folder):
    with pytest.raises(tfdsname.Error, match="header=True"):
        rows_of(folder, b"a,1\nb,2\n")
    assert rows_of(folder, b"a,1\nb,2\n", header=True) == [{"a": "b", "1": "2"}]
    assert tfdsname.open_dataset(folder, header=True) != tfdsname.open_dataset(folder, header=False)
    with pytest.raises(TypeError, match="header must be"):
        tfdsname.open_dataset(folder, header=0)


def test_literal_quotes(folder):
    rows = rows_of(folder, b'a\tb\n"x\t1\ny"\t2\n', "train.tsv", quotes=False)
    assert rows == [{"a": '"x', "b": "1"}, {"a": 'y"', "b": "2"}]


def test_a_repeated_name_loses_no_value(folder):
    assert rows_of(folder, b"a,,\nx,,\n", header=True) == [{"a": "x", "": ""}]
    with pytest.raises(tfdsname.Error, match="column 'a' twice"):
        rows_of(folder, b"a,a\nx,y\n")


def test_another_encoding_is_named(folder):
    with pytest.raises(tfdsname.Error, match="field 2 of example 0 is not UTF-8"):
        rows_of(folder, b"a,b\nx,caf\xe9\n")


@pytest.mark.parametrize("header", [True, False])
def test_rows_end_with_their_partitions(folder, header):
    for day in 1, 2:
        (folder / f"day={day}").mkdir()
        (folder / f"day={day}/part-0.csv").write_text("a\n" * header + "x\ny\n")
    expected = [{"a": a, "day": day} if header else [a, day] for day in (1, 2) for a in "xy"]
    records = tfdsname.open_dataset(folder, header=header).records()
    assert list(records) == records[:] == expected
    assert list(tfdsname.Mix([{"dataset": folder, "header": header}]).records()) == expected
