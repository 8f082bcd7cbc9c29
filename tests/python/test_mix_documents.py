"""Sources whose runs of tokens come with position_ids."""

import itertools
import os
import random
import struct
from pathlib import Path

import pytest
import samples
import tfdsname
from tfdsname import Code, Error, Mix

END = 7
pytestmark = pytest.mark.filterwarnings("ignore:.*left over")
each_kind = pytest.mark.parametrize(
    "how", [{}, {"seed": 3}, {"seed": 3, "lanes": 4, "window": 5}], ids=str
)


@pytest.fixture(autouse=True)
def in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def megatron(documents, prefix="m/train", has_marks=True):
    """Each document is a list of sequences of tokens."""
    os.makedirs("m", exist_ok=True)
    sequences = list(itertools.chain(*documents))
    tokens, lengths = list(itertools.chain(*sequences)), list(map(len, sequences))
    offsets = [2 * at for at in itertools.accumulate(lengths, initial=0)][:-1]
    marks = list(itertools.accumulate(map(len, documents), initial=0)) if has_marks else []
    n = len(sequences)
    Path(f"{prefix}.bin").write_bytes(struct.pack(f"<{len(tokens)}H", *tokens))
    Path(f"{prefix}.idx").write_bytes(
        struct.pack("<9sQBQ", b"MMIDIDX", 1, 8, n)
        + (struct.pack("<Q", len(marks)) if has_marks else b"")
        + struct.pack(f"<{n}i{n + len(marks)}q", *lengths, *offsets, *marks)
    )


def as_lists(example):
    assert list(example) == ["tokens", "position_ids"]
    assert example["position_ids"].format == "q"
    return example["tokens"].tolist(), example["position_ids"].tolist()


def require_ids(mix, documents, length):
    flat = [(token, i) for one in documents for i, token in enumerate(itertools.chain(*one))]
    for draw, example in zip(mix[: mix.examples], mix.records(), strict=True):
        run = flat[draw.example * length :][:length]
        wanted = [token for token, _ in run], [min(i, at) for at, (_, i) in enumerate(run)]
        assert as_lists(example) == wanted


@each_kind
@pytest.mark.parametrize("length", [1, 16, 1500])
@pytest.mark.parametrize("has_marks", [True, False], ids=["megatron", "fairseq"])
def test_the_borders_of_an_index(how, length, has_marks):
    rng = random.Random(1)

    def sequence():
        return rng.choices(range(100), k=2000 if rng.random() < 0.002 else rng.randrange(5))

    documents = [
        [sequence() for _ in range(rng.randrange(4) if has_marks else 1)] for _ in range(1500)
    ]
    megatron(documents, has_marks=has_marks)
    mix = Mix([{"dataset": "./m", "tokens": length, "documents": True}], **how)
    require_ids(mix, documents, length)


@each_kind
def test_the_token_that_ends_a_document(how):
    rng = random.Random(1)
    others = [0, END << 8, END + 256]
    documents = [[[*rng.choices(others, k=rng.randrange(20)), END]] for _ in range(200)]
    megatron([[list(itertools.chain(*itertools.chain(*documents)))]])
    source = {"dataset": "./m", "tokens": 8}
    mix = Mix([{**source, "documents": END}], **how)
    require_ids(mix, documents, 8)
    assert mix._digests(99) == Mix([source], **how)._digests(99)


@pytest.mark.parametrize(
    ("dtype", "code"), [("|u1", "B"), (">u2", "H"), ("<i4", "i"), (">i8", "q")]
)
def test_each_type_of_token(dtype, code):
    data = struct.pack(f"{dtype[0].replace('|', '<')}6{code}", 5, 1, 1, 0, 0, 1)
    samples.npy(dtype, (6,), data)
    (example,) = Mix([{"dataset": "./arrays", "tokens": 6, "documents": 1}]).records()
    assert example["tokens"].tobytes() == data
    assert example["position_ids"].tolist() == [0, 1, 0, 0, 1, 2]


def test_each_source_has_its_own_kind_of_example():
    megatron([[[1, 2]], [[3, 4]]])
    sources = [
        {"name": str(documents), "dataset": "./m", "tokens": 4, "documents": documents}
        for documents in (True, False, 1)
    ]
    read = {name: example for _, name, example in Mix(sources).records_with_positions()}
    assert as_lists(read["True"])[1] == [0, 1, 0, 1]
    assert as_lists(read["1"])[1] == [0, 0, 1, 2]
    assert read["False"].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize("place", [34 + 4, 34 + 16 + 8, 34 + 48 + 8], ids=["length", "at", "mark"])
def test_a_damaged_index_gives_no_ids(place, is_indexed):
    megatron([[[1, 2]]] * 4)
    assert not is_indexed or tfdsname.index("m")
    with open("m/train.idx", "r+b") as index:
        index.seek(place)
        index.write(b"\3")
    with pytest.raises(Error) as caught:
        list(Mix([{"dataset": "./m", "tokens": 8, "documents": True}]).records())
    assert caught.value.code == Code.DAMAGED


@pytest.mark.parametrize("name", ["m/train-0", "m/train-0.bin", "m/train-0.idx"])
def test_a_pair_is_excluded_by_any_of_its_names(name):
    for i in range(2):
        megatron([[[i, i]]], f"m/train-{i}")
    mix = Mix([{"dataset": "./m", "tokens": 2}], phases=[{"from": 0, "exclude": name}])
    assert [example.tolist() for example in mix.records()] == [[1, 1]] * 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"documents": 1}, "'documents' needs 'tokens'"),
        ({"tokens": 2, "documents": "<eos>"}, "true, or the number of the token"),
        ({"tokens": 2, "documents": -1}, "true, or the number of the token"),
        ({"tokens": 2, "documents": True}, "has no index of its documents"),
        ({"tokens": 2, "documents": 65536}, "65536, which the uint16 tokens of .* can't be"),
    ],
)
def test_documents_that_cannot_be_found(keys, message):
    samples.npy("<u2", (2,), bytes(4))
    with pytest.raises(Error, match=message):
        list(Mix([{"dataset": "./arrays", **keys}]).records())
