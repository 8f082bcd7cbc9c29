"""Jobs on a Delta table."""

import json
import subprocess
import uuid

from jobs_examples import has
from sides import Job

PEER = """
import sys, time
from deltalake import DeltaTable
start = time.perf_counter()
paths = DeltaTable(sys.argv[1]).file_uris()
print(time.perf_counter() - start, file=sys.stderr)
print(*sorted(paths), sep="\\n")
"""
CHECKPOINT = "import sys, deltalake; deltalake.DeltaTable(sys.argv[1]).create_checkpoint()"


def actions(files):
    types = {"id": "long", "day": "string"}
    fields = [{"name": n, "type": t, "nullable": True, "metadata": {}} for n, t in types.items()]
    yield {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
    yield {
        "metaData": {
            "id": str(uuid.UUID(int=0)),
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps({"type": "struct", "fields": fields}),
            "partitionColumns": ["day"],
            "configuration": {},
        }
    }
    for i in range(files):
        yield {
            "add": {
                "path": f"day={i // 100}/part-00000-{uuid.UUID(int=i)}-c000.snappy.parquet",
                "partitionValues": {"day": str(i // 100)},
                "size": 2000,
                "modificationTime": 1,
                "dataChange": True,
                "stats": json.dumps({"numRecords": 9, "minValues": {"id": i}}),
            }
        }


def delta_checkpoint(bench, work, scale):
    """Opens a table of 10,000 files from the checkpoint that deltalake wrote."""
    (work / "_delta_log").mkdir()
    lines = [json.dumps(action) + "\n" for action in actions(10000 * scale)]
    (work / f"_delta_log/{0:020}.json").write_text("".join(lines))
    ours = bench.tool("paths", work)
    if not has(bench, "deltalake"):
        return Job(ours, None, "deltalake", 2, len(ours.output().split()) == 10000 * scale)
    subprocess.run([bench.peers, "-c", CHECKPOINT, work], check=True)
    peer = bench.side([bench.peers, "-c", PEER, work], self_timed=True)
    return Job(ours, peer, "deltalake", 2, ours.output() == peer.output())


JOBS = [delta_checkpoint]
