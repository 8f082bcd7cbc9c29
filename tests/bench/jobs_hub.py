"""Jobs on a Hugging Face repository."""

import subprocess

from sides import Job

PEER = """
import sys, time, yaml
head = open(sys.argv[1]).read().split("---\\n")[1]
start = time.perf_counter()
card = yaml.safe_load(head)
print(time.perf_counter() - start, file=sys.stderr)
print(*sorted(config["config_name"] for config in card["configs"]), sep="\\n")
"""


def hub_configs(bench, work, scale):
    lines = ["---", "configs:"]
    for i in range(2000 * scale):
        lines += [f"- config_name: c{i}", "  data_files:"]
        for split in ("train", "test"):
            lines += [f"  - split: {split}", f"    path: c{i}/{split}-*"]
    (work / "README.md").write_text("\n".join([*lines, "---", ""]))
    ours = bench.tool("list", work, "--get", "config")
    if subprocess.run([bench.peers, "-c", "import yaml"], capture_output=True).returncode:
        return Job(ours, None, "PyYAML", 10, len(ours.output().split()) == 2000 * scale)
    peer = bench.side([bench.peers, "-c", PEER, work / "README.md"], self_timed=True)
    return Job(ours, peer, "PyYAML", 10, ours.output() == peer.output())


def hub_recursive_patterns(bench, work, scale):
    """Patterns that start with **, beside the same ones with their directory spelled out."""
    for name, start in (("any", "**"), ("exact", "data")):
        lines = ["---", "configs:"]
        for i in range(2000 * scale):
            (work / name / f"data/c{i}").mkdir(parents=True)
            (work / name / f"data/c{i}/train-0.jsonl").write_text("{}\n")
            lines.append(f'- {{config_name: c{i}, data_files: "{start}/c{i}/train-*"}}')
        (work / name / "README.md").write_text("\n".join([*lines, "---", ""]))
    ours, peer = (bench.tool("list", work / n, "--get", "config,shards") for n in ("any", "exact"))
    return Job(ours, peer, "without **", 0.5, ours.output() == peer.output())


JOBS = [hub_configs, hub_recursive_patterns]
