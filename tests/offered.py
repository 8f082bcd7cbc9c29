"""Tries each option that a command's help or completion offers, with each value that they offer."""

import re
import shlex
from functools import partial

from sessions import BUILD, REUSED, ROOT, finish, run

# Arguments with which each command succeeds. The others take DATASET.
PLAIN = {
    "parse": "digits",
    "validate": "digits",
    "case": "snake Digits",
    "format": "--dataset a --split train --shards 2",
    "match": "a-train.tfrecord-00001-of-00002",
    "expand": "a@4",
    "collapse": "a-0",
    "list": "",
    "mix": "mix.json",
    "index": "layouts/jsonl",
    "rename": "digits --to numerals",
    "undo": "numerals",
}
FIRST = {"undo": "tfdsname rename digits --to numerals"}
DATASET = "episodes"

# A value for each option that has no choices, by its name or else by what help calls its value.
# The default is 1.
VALUES = {
    "--dataset": "a",
    "--split NAME": "train",
    "--file-format": "tfrecord",
    "--shards": "2",
    "--cache-limit": "1G",
    "--data-dir": "written",
    "--dtype": "uint16",
    "--config": "default",
    "--manifest": "m.json",
    "--to REFERENCE": "numerals",
    "--to Q": "8",
    "DIR": "d",
    "TEMPLATE": "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}",
    "NAME=VALUE": "day=1",
    "NAME=DIR": "lab=written",
    "NAME=PATTERN": "train=*train*",
    "KEY=VALUE": "day=1",
    "EXPRESSION": "train",
    "FROM=TO": "fit=train",
    "OLD=NEW": "train=fit",
    "I/N": "0/2",
    "N:K[,K...]": "2:1",
}

TOKENS = "mkdir t; head -c 64 /dev/zero >t/a.bin"
CSV = r"mkdir t; printf 'a,b\n1,2\n' >t/a.csv"
CARD = "---\nconfigs:\n- config_name: default\n  data_files: a.jsonl\n---\n"
FILENAME = "--as filename a-train.tfrecord-00001-of-00002"
# What an option needs, in place of the plain line: what to do first, and the other arguments.
NEEDS = {
    "--tokens": (TOKENS, "./t --dtype uint16"),
    "--dtype": (TOKENS, "./t --tokens 1"),
    "--header": (CSV, "./t"),
    "--quotes": (CSV, "./t"),
    "--where": ("mkdir -p t/day=1; echo {} >t/day=1/a.jsonl", "./t"),
    "--config": (f"mkdir t; echo {{}} >t/a.jsonl; printf -- '{CARD}' >t/README.md", "./t"),
    "--manifest": ("mkdir t; echo {} >t/a.jsonl; tfdsname index t --manifest m.json", "./t"),
    "index --manifest": (":", "layouts/jsonl"),
    "index --file-format": (":", "layouts/tfrecord"),
    "index --update": ("tfdsname index layouts/jsonl", "layouts/jsonl"),
    "dir --no-lookup": (":", "digits:1.0.0"),
    "format --set": (":", "--template {day}-{SHARD_INDEX} --shards 2"),
    "match --set": (":", "--template {day}-{SHARD_INDEX} 1-00000"),
    "match --invert-match": (":", "other"),
    "validate --set": (":", "--as filename --template {day}-{SHARD_INDEX} 1-00000"),
    "validate --as template": (":", "{SPLIT}-{SHARD_INDEX}"),
    "validate --as filename": (":", FILENAME),
    **{
        f"validate --{name}": (":", FILENAME)
        for name in ("template", "dataset", "split", "file-format", "start")
    },
}
COMPANIONS = {
    "--epoch": "--shuffle 1",
    "--cache-limit": "--cache d",
    "--pad": "--batch 2",
    "mix --with-metadata": "--paths",
}
LAUNCHED = """RANK=0 WORLD_SIZE=1 LOCAL_RANK=0 LOCAL_WORLD_SIZE=1 GROUP_RANK=0 GROUP_WORLD_SIZE=1
OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1
SLURM_ARRAY_TASK_ID=0 SLURM_ARRAY_TASK_COUNT=1 SLURM_ARRAY_TASK_MIN=0 SLURM_ARRAY_TASK_MAX=0
SLURM_ARRAY_TASK_STEP=1"""


def output_of(*words):
    return run([BUILD / "tfdsname", *words], ROOT, {"HOME": "/nonexistent"}).stdout


def completions(*words):
    return [word for word in output_of("--complete", *words).split() if word[0] != ":"]


def most_exact(table, keys, default):
    return next((table[key] for key in keys if key in table), default)


def try_option(command, option, values):
    lines = []
    for value in values:
        keys = [f"{command} {option} {value}", f"{command} {option}", option]
        plain = PLAIN.get(command, DATASET + " --split train" * (command in ("plan", "cat")))
        first, others = most_exact(NEEDS, keys, (FIRST.get(command, ":"), plain))
        given = option if value is None else shlex.quote(f"{option}={value}")
        lines.append(
            f"{first}; tfdsname {command} {others} {given} {most_exact(COMPANIONS, keys, '')}"
        )
    for line in lines:
        folder, env = REUSED.get()
        launched = dict(pair.split("=") for pair in LAUNCHED.split())
        done = run(["bash", "-ec", f"{line} >/dev/null"], folder, env | launched)
        if done.returncode:
            return f"{line}\n{done.stdout}"
    return None


def checks_of(command):
    text = output_of(command, "--help")
    offered = dict(re.findall(r"^  (?:-., )?(--[\w-]+) ?([A-Z]\S*)?", text, re.MULTILINE))
    odd = set(completions(command, "-")) ^ offered.keys()
    yield command, lambda: odd and f"help and completion differ in {odd}"
    for option, kind in offered.items():
        values = completions(command, option, "") if kind else [None]
        if not values or kind == "I/N":
            values.append(most_exact(VALUES, [f"{option} {kind}", option, kind], "1"))
        yield f"{command} {option}", partial(try_option, command, option, values)


finish("options", [check for command in completions("") for check in checks_of(command)])
