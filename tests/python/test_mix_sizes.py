"""A mix whose weights are shares of its sources' sizes."""

import random
import shutil
from fractions import Fraction
from pathlib import Path

import pytest
from tfdsname import Error, Mix

STORED = Path(__file__).parent.parent / "data/stored/mix-1"
EXAMPLES = {"./a": 43, "./b": 16, "./c": 5}


@pytest.fixture(autouse=True)
def with_the_stored_sources(in_a_copy_of_the_data):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def sources(**columns):
    rows = zip(EXAMPLES, *columns.values(), strict=True)
    return [dict(zip(["dataset", *columns], row, strict=True)) for row in rows]


def by_the_manual(weights, sizes):
    due = [Fraction(w * n, size) for w, n, size in zip(weights, EXAMPLES.values(), sizes)]
    whole = [q and max(2**48 * q // max(due), 1) for q in due]
    return dict(zip(EXAMPLES, map(int, whole)))


def test_the_weights_are_those_of_the_manual():
    rng = random.Random(1)
    for _ in range(200):
        first, later = ([rng.randrange(1, 2 ** rng.randint(1, 61)) for _ in "abc"] for _ in "12")
        later[rng.randrange(3)] = 0
        sizes = [rng.randrange(1, 10 ** rng.randint(1, 28)) for _ in "abc"]
        phase = {"from": 9, "weights": dict(zip(EXAMPLES, later))}
        sized = Mix(sources(weight=first, size=sizes), seed=1, phases=[phase])
        phase["weights"] = by_the_manual(later, sizes)
        plain = Mix(by_the_manual(first, sizes), seed=1, phases=[phase])
        assert sized._digests(10) == plain._digests(10)


def test_weights_are_shares_of_the_unit():
    mix = Mix(sources(weight=[5, 3, 2], size=[4.3, 160, 0.25]))
    assert list(mix.shares(10**9).values()) == pytest.approx([0.5, 0.3, 0.2])
    assert list(mix.drawn(903_000).values()) == pytest.approx([500_000, 3000, 400_000], abs=2)
    assert set(mix.shares(0).values()) == {0}


def test_sizes_without_weights_keep_exact_passes():
    mix = Mix(sources(size=[7, 2, 1]), seed=3)
    assert mix.has_passes
    assert mix[:200] == Mix(list(EXAMPLES), seed=3)[:200]
    assert list(mix.shares(64).values()) == pytest.approx([0.7, 0.2, 0.1])


@pytest.mark.parametrize("size", [0, -1, 1e-12, 1e30, "7B", True])
def test_a_size_is_a_number_above_0(size):
    with pytest.raises(Error, match=r"source '\./b': 'size' .* a number from"):
        Mix(sources(size=[1, size, 1]))


@pytest.mark.parametrize("step", [1, -1])
def test_all_sources_have_a_size_or_none(step):
    with pytest.raises(Error, match="'size', but"):
        Mix([{"dataset": "./a", "size": 1}, {"dataset": "./b"}][::step])
