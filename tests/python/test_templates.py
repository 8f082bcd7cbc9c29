import itertools
import pickle
import re

import pytest
import tfdsname
from tfdsname import Template, naming

TEXT = "{day}/p-{SHARD_INDEX:2}.tar"


def test_widths_start_and_variables_format():
    template = Template(TEXT, start=9, variables={"day": "1.5"})
    assert template.format(0) == "1.5/p-09.tar"
    assert template.replace(start=100).format(1) == "1.5/p-101.tar"
    assert pickle.loads(pickle.dumps(template)) == template != template.replace(start=0)


def test_a_match_has_the_variables_and_still_five_fields():
    template = Template(TEXT, start=1)
    match = template.match("x/é/p-07.tar")
    assert tuple(match) == (None, None, None, 6, None)
    assert match.variables == pickle.loads(pickle.dumps(match)).variables == {"day": "é"}
    assert match != template.match("b/p-07.tar")
    assert template.match("a/p-00.tar") is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Template(TEXT).format(0), "{day} has no value"),
        (lambda: Template(TEXT, variables={"dya": "1"}), "no variable 'dya'"),
        (lambda: Template("s-%06d.tar").format(0, 2), "all shards one path"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(tfdsname.InputError, match=re.escape(message)):
        call()


def test_naming_knows_only_the_variables_of_tfds():
    template = naming.ShardedFileTemplate("d", template="{SHARD_INDEX:2}")
    with pytest.raises((KeyError, ValueError), match="SHARD_INDEX"):
        template.sharded_filepath(shard_index=0, num_shards=1)


@pytest.mark.parametrize("text", ["{a}-{b}-{SHARD_INDEX:1}", "{a}-{SPLIT}/.{b}", "{a}{b}-1-"])
def test_a_match_agrees_with_the_regex(text):
    template = Template(text)
    regex = re.compile(template.describe("regex"))
    for path in map("".join, itertools.product("1-./", repeat=6)):
        tail = "/".join(path.split("/")[-1 - text.count("/") :])
        found, match = regex.match(tail), template.match(path)
        assert (match and match.variables) == (found and {name: found[name] for name in "ab"})
