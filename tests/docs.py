"""Runs the examples of the README, the manual and --help, and holds the manual to the code."""

import os
import re
import shlex
from functools import partial

from sessions import BUILD, ROOT, check_session, finish, run, scratch

# Stands in for srun and torchrun: it sets their variables, and runs what follows its options.
LAUNCHER = """#!/bin/bash
while [[ $1 == -* ]]; do shift; done
RANK=1 WORLD_SIZE=2 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 exec "$@"
"""
# Stands in for sbatch --wait --array=LIST SCRIPT.
SBATCH = """#!/bin/bash
status=0
for range in $(tr , ' ' <<<"${2#*=}"); do
    for id in $(seq "${range%-*}" "${range#*-}"); do
        SLURM_ARRAY_TASK_ID=$id bash "$3" || status=1
    done
done
exit $status
"""
# At the first try, one task fails and one writes a damaged file.
PRODUCE = """#!/bin/bash
[[ -e tried.$1 ]] || { touch "tried.$1"; case $1 in 2) exit 1 ;; 7) printf '{'; exit ;; esac; }
echo '{}'
"""
PROGRAMS = {
    "srun": LAUNCHER,
    "torchrun": LAUNCHER,
    "sbatch": SBATCH,
    "produce": PRODUCE,
    "train": "#!/bin/sh\n",
}
ROFF = {r"\e": "\\", r"\&": "", r"\-": "-", r"\(aq": "'"}


def blocks():
    readme = (ROOT / "README.md").read_text()
    for block in re.findall(r"^```\w*\n(.*?)^```", readme, re.DOTALL | re.MULTILINE):
        yield "README.md", block
    for page in sorted(ROOT.glob("man/*")):
        text = page.read_text()
        for block in re.findall(r"^\.Bd -literal.*?\n(.*?)^\.Ed", text, re.DOTALL | re.MULTILINE):
            yield page.name, re.sub(r"\\(?:[e&-]|\(aq)", lambda escape: ROFF[escape[0]], block)


def check_script(script):
    with scratch() as (folder, env):
        (folder / "bin").mkdir()
        for name, text in PROGRAMS.items():
            (folder / "bin" / name).write_text(text)
            (folder / "bin" / name).chmod(0o755)
        done = run(["bash", "-e", "-c", script], folder, env)
    return f"{script}\n{done.stdout}" if done.returncode else None


def check_program(source):
    compiler = os.environ["EXAMPLE_CC"]
    return check_script(
        f"printf %s {shlex.quote(source)} >example.c\n"
        f"{compiler} -Wall -Werror -I'{ROOT}/include' example.c -L'{BUILD}' -ltfdsname\n"
        f"LD_LIBRARY_PATH='{BUILD}' ./a.out"
    )


def help_of(*words):
    return run([BUILD / "tfdsname", *words, "--help"], ROOT, None).stdout


def check_command(name):
    text = help_of(name)
    page = (ROOT / "man/tfdsname.1").read_text()
    absent = [
        o
        for o in re.findall(r"^  (?:-., )?-(-[\w-]+)", text, re.MULTILINE)
        if f"Fl {o}" not in page
    ]
    if absent or not re.search(rf"^\.Ss .*\b{name}\b", page, re.MULTILINE):
        return f"tfdsname.1 lacks {absent or name}"
    return check_script(text.partition("Examples:\n")[2] or "echo no examples; false")


def check_functions():
    def names(pattern, files):
        text = "".join(re.sub(r"/\*.*?\*/", "", f.read_text(), flags=re.DOTALL) for f in files)
        return set(re.findall(pattern, text, re.MULTILINE))

    declared = names(r"\b(tfdsname_\w+)(?<!_fn)\(", ROOT.glob("include/tfdsname/*.h"))
    exports = run(["nm", "-D", "--defined-only", BUILD / "libtfdsname.so"], ROOT, None).stdout
    others = {
        "the version script": names(r"(tfdsname_\w+);", [ROOT / "src/libtfdsname.map"]),
        "the library": set(re.findall(r" [TDBR] (\w+)", exports)),
    }
    return "\n".join(
        f"the headers and {place} differ in {sorted(found ^ declared)}"
        for place, found in others.items()
        if found != declared
    )


def check_names():
    """The headers hold the contract. The manual leads to each, and names only what they declare."""
    headers = {path.name: path.read_text() for path in ROOT.glob("include/tfdsname/*.h")}
    manual = "".join(page.read_text() for page in ROOT.glob("man/*"))
    declared = set(re.findall(r"\btfdsname_\w+", "".join(headers.values())))
    unknown = set(re.findall(r"\b(?:Fn|Fo|Vt) (tfdsname_\w+)", manual)) - declared
    unnamed = {name for name in headers if f"tfdsname/{name}" not in manual}
    return f"the manual invents {unknown}, and omits {unnamed}" if unknown or unnamed else None


def check_additions():
    """A header says since when a function exists. Section 3 names those of the latest release."""
    script = (ROOT / "src/libtfdsname.map").read_text()
    nodes = re.findall(r"^TFDSNAME_([\d.]+) \{(.*?)\}", script, re.DOTALL | re.MULTILINE)
    release, names = nodes[-1]
    comments = {}
    for header in ROOT.glob("include/tfdsname/*.h"):
        parts = re.findall(
            r"^/\*(.*?)\*/(.*?)(?=^/\*|\Z)", header.read_text(), re.DOTALL | re.MULTILINE
        )
        for comment, code in parts:
            comments.update(dict.fromkeys(re.findall(r"(\w+)\(", code), parts[0][0] + comment))
    pages = "".join(page.read_text() for page in ROOT.glob("man/*.3"))
    faults = []
    for name in re.findall(r"(tfdsname_\w+);", names):
        if not re.search(rf"[Ss]ince[\s*]+{release}", comments.get(name, "")):
            faults.append(f'the comment on {name} lacks "Since {release}"')
        if not name.endswith("_free") and not re.search(rf"\b{name}\b", pages):
            faults.append(f"no page of section 3 names {name}")
    return "\n".join(faults)


def check_links():
    """Each page, of any section, is named by another, and each page that is named exists."""
    pages = {page.name: page.read_text() for page in ROOT.glob("man/*")}
    named = {
        f"{name}.{section}"
        for text in pages.values()
        for name, section in re.findall(r"\bXr (\w*tfdsname\S*) (\d)", text)
    }
    odd = sorted(named ^ pages.keys())
    return f"the pages and their cross-references differ in {odd}" if odd else None


def main():
    runners = {
        "$ ": partial(check_session, statuses=False),
        "#include": check_program,
        "#!/bin/bash": check_script,
    }
    checks = [
        (f"{file}: {block.splitlines()[0]}", partial(runner, block))
        for file, block in blocks()
        for start, runner in runners.items()
        if block.startswith(start)
    ]
    commands = re.findall(r"^  (\w+)  ", help_of(), re.MULTILINE)
    checks += [(f"{name} --help", partial(check_command, name)) for name in commands]
    checks += [
        ("--help", partial(check_script, help_of().split("Examples:\n")[1].split("\n\n")[0]))
    ]
    checks += [("functions", check_functions), ("names", check_names), ("links", check_links)]
    checks += [("additions", check_additions)]
    finish("docs", checks)


main()
