import os
import pickle
import shutil
from pathlib import Path

import pytest
import tfdsname
from test_api import cli

pytestmark = pytest.mark.filterwarnings("ignore::tfdsname.DatasetWarning")


@pytest.fixture
def digits(in_a_copy_of_the_data):
    return tfdsname.open_dataset("digits")


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"shuffle": 0}, "--shuffle=0"),
        ({"shuffle": 2**64 - 1, "epoch": 2**63}, f"--shuffle={2**64 - 1} --epoch={2**63}"),
        ({"node": (1, 3), "worker": (1, 2), "batch": 7}, "--node=1/3 --worker=1/2 --batch=7"),
        ({"worker": (6, 7), "pad": True}, "--worker=6/7 --pad"),
        ({"resume": [(4, [8, 4]), (3, 5)]}, "--resume=4:8,4 --resume=3:5"),
    ],
)
def test_plans_agree_with_the_command(digits, keywords, flags):
    plan = pickle.loads(pickle.dumps(digits.plan("all", **keywords)))
    rows = "".join(f"{row.path}\t{row.skip}\t{row.take}\n" for row in plan)
    whole = "plan", "digits", "--split=all"
    assert rows == cli(*whole, *flags.split()) != cli(*whole)
    assert plan.examples == sum(row.take for row in plan)


@pytest.mark.parametrize("method", ["plan", "records"])
def test_one_of_several_splits_is_asked_for_before_any_counting(tmp_path, method):
    (folder := tmp_path / "d").mkdir()
    for split in "train", "test":
        (folder / f"{split}-0.parquet").write_text("cut")
    with pytest.raises(tfdsname.InputError, match="split='train', or give split='all'"):
        getattr(tfdsname.open_dataset(folder), method)()


def test_a_pickled_mix_keeps_its_order_with_a_window_and_no_seed(digits):
    with pytest.raises(tfdsname.InputError, match="delete 'window'"):
        tfdsname.Mix("digits", lanes=2, window=8)
    mix = tfdsname.Mix("digits", lanes=2)
    text, *rest = mix._made_from
    mix._made_from = (b'{"window": 8, ' + text[1:], *rest)  # as release 0.3.0 could store it
    assert pickle.loads(pickle.dumps(mix))[:50] == mix[:50]


def test_paths_agree_with_the_command(digits):
    wanted = cli("paths", "digits", "--shuffle=0", "--epoch=2").split()
    assert list(digits.paths(shuffle=0, epoch=2)) == wanted
    wanted = cli("expand", "x@9", "--shuffle=0", "--epoch=2").split()
    assert list(tfdsname.expand("x@9", shuffle=0, epoch=2)) == wanted


def test_a_node_needs_only_what_it_staged(digits):
    files = digits.paths(node=(1, 3), with_metadata=True, relative=True)
    assert len(files) == len(list(files)) > len(digits.paths(node=(1, 3)))
    os.mkdir("staged")
    for name in files:
        shutil.copy(Path(digits.dir, name), "staged")
    staged = tfdsname.open_dataset("./staged")
    assert tfdsname.check(staged, node=(1, 3))
    assert not tfdsname.check(staged, node=(0, 3))
    plan = staged.plan("all", node=(1, 3), shuffle=3)
    assert plan.check(deep=True).records >= plan.examples
    assert not staged.plan("all", node=(0, 3)).check()


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"epoch": 0}, "epoch.*shuffle"),
        ({"pad": True, "drop_remainder": True}, "pad.*drop_remainder"),
        ({"shuffle": 0, "by": "files"}, "shuffle.*by='files'"),
        ({"resume": [(1, [0])], "by": "files"}, "resume.*by='files'"),
        ({"batch": 0}, "batch"),
        ({"shuffle": -1}, "shuffle"),
        ({"shuffle": 2**64}, "shuffle"),
        ({"resume": [(1, [])]}, "resuming"),
        ({"node": (2, 2)}, "node"),
    ],
)
def test_bad_values(digits, keywords, words):
    with pytest.raises(ValueError, match=words):
        digits.plan("all", **keywords)


def test_bad_types_and_pairs(digits):
    for name, value in [("shuffle", False), ("batch", 2.0), ("resume", (4, [8])), ("node", 0)]:
        with pytest.raises(TypeError, match=name):
            digits.plan("all", **{name: value})
    with pytest.raises(ValueError, match=r"node.*worker"):
        digits.paths(node=(0, 2), worker=(0, 2))


def test_launchers_are_read_at_once(digits, monkeypatch):
    variables = {"RANK": 5, "WORLD_SIZE": 6, "LOCAL_RANK": 2, "LOCAL_WORLD_SIZE": 3}
    for name, value in (variables | {"GROUP_RANK": 1, "GROUP_WORLD_SIZE": 2}).items():
        monkeypatch.setenv(name, str(value))
    assert digits.plan("all", node="torch", worker="torch") == digits.plan(
        "all", node=(1, 2), worker=(2, 3)
    )
    with pytest.raises(tfdsname.InputError, match="read by nobody"):
        digits.plan("all", worker=[(0, 2), "torch"])
    pickled = pickle.dumps(digits.plan("all", worker=["torch", (0, 2)]))
    monkeypatch.delenv("RANK")
    assert pickle.loads(pickled) == digits.plan("all", worker=[(5, 6), (0, 2)])
    with pytest.raises(ValueError, match="RANK"):
        digits.plan("all", worker="torch")


@pytest.mark.parametrize("name", ["horovod", ""])
def test_an_unknown_launcher(name):
    with pytest.raises(tfdsname.InputError, match="torch, mpi, slurm and slurm-array"):
        tfdsname.expand("x@2", worker=name)


def test_an_expansion_has_a_length_and_is_always_true():
    assert len(tfdsname.expand("x@1000000000")) == 10**9
    empty = tfdsname.expand("x@1", worker=(1, 2))
    assert (len(empty), bool(empty)) == (0, True)
