"""Usage: hub.py TFDSNAME [CARDS]  Holds our configs, splits and files to those of `datasets`."""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1")

import yaml
from datasets.load import LocalDatasetModuleFactory

DIRS = ["", "data/", "data/en/", "data/en/deep/", "data/de/", "data/.old/", "data/__x/", "b{1,2}/"]
STEMS = ["train-0", "train-9", "train-10", "test-0", "Test", "a b", "é", "_a", ".a", "a@2", "^a"]
STARTS = ["", "./", "*/", "**/", "data/", "data/**/", "**/en/**/", "data/[de][en]/", "data/.old/"]
STARTS += ["data/__x/", "b{1,2}/"]
ENDS = ["*", "**", "*.jsonl", "train-*", "t???-*", "[!t]*", "[^t]*", "*-[0-5].jsonl", "a@2*"]
WORDS = ["a", "train", "my_training2", "dev-1", "val", "contest", "x.test", "Test", "train_eval"]
PLACES = ["", "", "x/", "data/", "train/", "a-valid/b/", "testing_2/", "pretrain/", ".test/"]


def write_inferred(rng, top):
    """Files for a config that has only a data_dir."""
    places = rng.sample(PLACES, 2)
    names = [rng.choice(places) + word for word in rng.sample(WORDS, 3)]
    if rng.random() < 0.2:
        names += [f"data/{split}-00000-of-00001" for split in ("train.clean", "other")]
    for name in ["z", *names]:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / f"{name}.jsonl").write_text('{"a": 1}\n')


def write_repository(rng, top):
    for folder in DIRS:
        (top / folder).mkdir(exist_ok=True)
        names = [f"{stem}.jsonl" for stem in rng.sample(STEMS, 6)]
        for name in [*names, "notes.md", "config.json"]:
            (top / folder / name).write_text('{"a": 1}\n')

    def patterns():
        some = [rng.choice(STARTS) + rng.choice(ENDS) for _ in range(rng.randint(1, 3))]
        return some if some[1:] else some[0]

    # datasets takes the format from the first config, so that one must have files.
    configs = [{"config_name": "first", "data_files": "**/*.jsonl"}]
    for name in rng.sample(["default", "en", "de", "2020"], rng.randint(1, 3)):
        splits = rng.sample(["train", "test", "dev_1"], rng.randint(0, 3))
        files = [{"split": split, "path": patterns()} for split in splits] or patterns()
        if rng.random() < 0.2:
            files = configs[-1]["data_files"]  # which PyYAML writes as an alias
        configs.append({"config_name": name, "data_files": files})
        if rng.random() < 0.3:
            configs[-1]["data_dir"] = rng.choice(["data", "data/en/"])
    for name in ("i", "train"):
        write_inferred(rng, top / "more" / name)
        configs.append({"config_name": name, "data_dir": f"more/{name}"})
    head = yaml.safe_dump({"configs": configs}, default_flow_style=rng.choice([False, None]))
    (top / "README.md").write_text(f"---\n{head}---\nText\n", newline=rng.choice(["\n", "\r\n"]))


def theirs(top):
    configs = LocalDatasetModuleFactory(str(top)).get_module().builder_configs_parameters
    found = {}
    for config in configs.builder_configs:
        resolved = config.data_files.resolve(str(top / (config.data_dir or "")))
        found[config.name] = {
            str(split): [os.path.relpath(path, top) for path in paths]
            for split, paths in resolved.items()
            if paths
        }
    return found


def lines(*arguments):
    done = subprocess.run([sys.argv[1], *arguments], capture_output=True, text=True)
    return done.stdout.splitlines()


def ours(top):
    return {
        config: {
            split: lines("paths", top, "--config", config, "--split", split, "--relative")
            for split in lines("splits", top, "--config", config, "--get", "split")
        }
        for config in lines("list", top, "--get", "config")
    }


cards = int(sys.argv[2]) if sys.argv[2:] else 200
splits = 0
for seed in range(cards):
    with tempfile.TemporaryDirectory() as work:
        top = Path(work).resolve()
        write_repository(random.Random(seed), top)
        wanted, got = theirs(top), ours(top)
        if wanted != got:
            card = (top / "README.md").read_text()
            sys.exit(f"seed {seed}:\n{card}\ndatasets: {wanted}\ntfdsname: {got}")
        splits += sum(map(len, got.values()))
print(f"hub: {splits} splits of {cards} cards agree with datasets")
