"""TFDS's side of a job. It prints the answer, and the seconds after import to standard error."""

import sys
import time

import tensorflow_datasets as tfds
from tensorflow_datasets.core import dataset_info, naming, splits


def parse(path):
    with open(path) as lines:
        for line in lines:
            name, kwargs = naming.parse_builder_name_kwargs(line.rstrip())
            print(f"{name.name}\t{kwargs['config']}\t{kwargs['version']}\t{kwargs['rate']}")


def plan(folder, expression, worker, workers):
    """The bare read and the arithmetic: no builder, and no features."""
    info = dataset_info.read_from_json(f"{folder}/dataset_info.json")
    template = naming.ShardedFileTemplate(
        data_dir=folder, dataset_name=info.name, filetype_suffix=info.file_format
    )
    by_name = splits.SplitDict.from_proto(info.splits, template)
    share = tfds.even_splits(expression, int(workers))[int(worker)]
    for row in by_name[share].file_instructions:
        print(f"{row.filename}\t{row.skip}\t{row.take}")


start = time.perf_counter()
{"parse": parse, "plan": plan, "version": lambda: print(tfds.__version__)}[sys.argv[1]](
    *sys.argv[2:]
)
print(time.perf_counter() - start, file=sys.stderr)
