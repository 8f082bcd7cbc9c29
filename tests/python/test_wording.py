"""Messages name this package's arguments and functions, and leave the user's text as it is."""

import inspect
import re
from pathlib import Path

import pytest
import tfdsname

ODD = "--split {force} %p"


def test_a_hint_names_the_argument_and_keeps_the_path():
    Path(ODD).mkdir()
    Path(ODD, "a.jsonl").write_text("{}\n")
    tfdsname.index(ODD)
    with pytest.raises(tfdsname.InputError) as caught:
        tfdsname.index(ODD)
    assert caught.value.message.endswith(f"{ODD}/tfdsname.json is there already")
    assert "update=True adds new files, and force=True replaces it" in str(caught.value)


def test_a_finding_names_the_function():
    Path("x-00000-of-00003").write_text("x")
    assert "tfdsname.expand() lists" in tfdsname.check("./x@3").findings[0].message


def test_a_mix_names_its_key():
    Path("loose").mkdir()
    Path("loose/a.jsonl").write_text("{}\n")
    with pytest.raises(tfdsname.NotFoundError, match="no configs for config= to"):
        tfdsname.open_dataset("./loose", config="x")
    with pytest.raises(tfdsname.NotFoundError, match="no configs for 'config' to"):
        tfdsname.Mix([{"dataset": "./loose", "config": "x"}])


@pytest.mark.parametrize(
    ("call", "chosen", "message"),
    [
        (
            "plan",
            {"split": "all", "pad": True, "drop_remainder": True},
            "pad=True contradicts drop_remainder=True",
        ),
        (
            "plan",
            {"split": "all", "shuffle": 0, "by": "files"},
            "shuffle= shares .* contradicts by='files'",
        ),
        ("paths", {"node": (0, 2), "worker": (0, 2)}, "by node= or by worker=, not by both"),
        ("check", {"node": (0, 2), "worker": (0, 2)}, "by node= or by worker=, not by both"),
    ],
)
def test_contradictions(call, chosen, message):
    owner = tfdsname if call == "check" else tfdsname.Dataset
    with pytest.raises(tfdsname.InputError, match=message):
        getattr(owner, call)(tfdsname.open_dataset("digits"), **chosen)


def test_the_terms_name_only_what_exists():
    table = (Path(__file__).parents[2] / "src/base/terms.c").read_text()
    words = " ".join(re.findall(r'"([^"\n]*)"}(?:}|,\s+")', table))
    functions = [getattr(tfdsname, name) for name in re.findall(r"tfdsname\.(\w+)", words)]
    functions += [tfdsname.Dataset.plan, tfdsname.Template.describe]
    known = {name for function in functions for name in inspect.signature(function).parameters}
    assert {"force"} < set(re.findall(r"(\w+)=", words)) <= known
