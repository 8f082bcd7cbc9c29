"""Jobs that read rows in Python: from a store, as lists of tokens, and by number."""

from jobs_examples import has
from sides import HERE, Job


def job(name, how, kind, most, module="datasets"):
    """Ours may take `most` times as long as the peer."""

    def make(bench, work, scale):
        def side(who, *more):
            command = [bench.peers, HERE / "tables.py", who, how, kind, work, *more]
            return bench.side(command, self_timed=True)

        if not (has(bench, module) and has(bench, "fsspec")):
            return Job(None, None, module, 1 / most, True)
        side("write").output()
        agree = side("ours", "digest").output() == side("peer", "digest").output()
        return Job(side("ours"), side("peer"), module, 1 / most, agree)

    make.__name__ = name
    return make


JOBS = FIXED_SIZE = [
    job("wide_store", "wide", "parquet", 1.5, "pyarrow"),
    job("random_arrow", "singles", "arrow", 3),
    *(job(f"tokens_{kind}", "tokens", kind, 2) for kind in ("arrow", "parquet")),
    *(
        job(f"{how}_{kind}", how, kind, 1.5)
        for how in ("slices", "batches")
        for kind in ("arrow", "parquet", "jsonl")
    ),
]
