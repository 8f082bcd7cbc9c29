"""Holds the tree to its top level and the README's table, and the objects to having no circle."""

import ast
import os
import re
import shutil
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from sessions import BUILD, ROOT, finish, run

TOP_LEVEL = {"Makefile", "README.md", "src", "include", "cli", "tests", "man"}
MOST_C_FILES = 20
PUBLIC_ONLY = "the public headers"
SOURCES = sorted(
    path.relative_to(ROOT) for top in ("src", "cli") for path in (ROOT / top).rglob("*.[ch]")
)


def read_table():
    """Maps each folder of src and cli to the text under "may use"."""
    section = (ROOT / "README.md").read_text().partition("## Working on it")[2]
    rows = re.findall(r"^\| `((?:src|cli)\b[^`]*)` \|.*\|(.*)\|$", section, re.MULTILINE)
    return {folder: uses.strip() for folder, uses in rows}


TABLE = read_table()
USES = {
    folder: [f"src/{name}" for name in re.findall(r"[^\s,`]+", text)]
    for folder, text in TABLE.items()
    if not text.startswith(PUBLIC_ONLY)
}


def row_of(path):
    """The Python package has one row for all its folders."""
    return "src/python" if path.is_relative_to("src/python") else str(path.parent)


def find_circle(graph):
    """Returns nodes of which each uses the next, ending with the first again, or []."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def below(folder):
    found = [folder, "src/base"]
    for one in found:
        found.extend([used for used in USES.get(one, []) if used not in found])
    return found


def resolve(source, name):
    for folder in (source.parent, source.parts[0], "src", "include"):
        path = Path(os.path.normpath(Path(folder, name)))
        if (ROOT / path).is_file():
            return path
    return None


def may_include(row, header):
    if header.is_relative_to("include"):
        return True
    if row in USES:
        return row_of(header) in below(row)
    program = "cli" if Path(row).is_relative_to("cli") else row
    exceptions = [Path("src", name) for name in re.findall(r"`(.*?)`", TABLE[row])]
    return header.is_relative_to(program) or header in exceptions


def check_top_level():
    """In a checkout only tracked files count, so that a developer's own notes fail no test."""
    if (ROOT / ".git").exists() and shutil.which("git"):
        done = run(["git", "ls-files", "-z"], ROOT, None)
        if done.returncode:
            return done.stdout
        names = {path.partition("/")[0] for path in done.stdout.split("\0") if path}
    else:
        built = [ROOT / "build", BUILD, *BUILD.parents]
        names = {path.name for path in ROOT.iterdir() if path not in built}
    names = {name for name in names if not name.startswith(".")}
    faults = [f"{name} does not belong at the top level" for name in sorted(names - TOP_LEVEL)]
    faults += [f"{name} is missing from the top level" for name in sorted(TOP_LEVEL - names)]
    return "\n".join(faults)


def check_table():
    folders = set(map(row_of, SOURCES))
    faults = [f"{folder} has no row" for folder in sorted(folders - set(TABLE))]
    faults += [f"{folder} has a row but no source" for folder in sorted(set(TABLE) - folders)]
    faults += [
        f"{folder} may use {used}, which is no folder of the library in the table"
        for folder, uses in USES.items()
        for used in uses
        if used not in USES
    ]
    if circle := find_circle(USES):
        faults.append(f"the table has a circle: {' -> '.join(circle)}")
    return "\n".join(faults)


def check_includes():
    faults = []
    for source in SOURCES:
        row = row_of(source)
        for number, line in enumerate((ROOT / source).read_text().split("\n"), 1):
            include = re.match(r'\s*#\s*include\s*"(.*?)"', line)
            if not include or row not in TABLE:
                continue
            header = resolve(source, include[1])
            if not header:
                faults.append(f"{source}:{number}: {include[0]}: there is no such header")
            elif not may_include(row, header):
                faults.append(f"{source}:{number}: {include[0]}: {row} may not use {header.parent}")
    return "\n".join(faults)


def tell_circle(graph):
    circle = find_circle(graph)
    return f"a circle: {' -> '.join(circle)}" if circle else ""


def check_reading_modules():
    """A C file and its header count as one module."""
    graph = {}
    for source in SOURCES:
        if row_of(source) in ("src/mix", "src/read"):
            own = f"{source.parent.name}/{source.stem}"
            used = re.findall(r'#include "(.*?)\.h"', (ROOT / source).read_text())
            graph.setdefault(own, set()).update(set(used) - {own})
    return tell_circle(graph)


def check_python_modules():
    """An import counts wherever it stands, in a function or for type checkers too."""
    graph = {}
    for path in ROOT.glob("src/python/tfdsname/*.py"):
        graph[path.stem] = {
            node.module or name.name
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.ImportFrom) and node.level
            for name in node.names
        }
    return tell_circle(graph)


def check_json_library():
    return "\n".join(
        f"{source} names yajl, which only src/base/json*.c may"
        for source in SOURCES
        if not source.match("src/base/json*.c")
        and re.search(r"\byajl[_/]", (ROOT / source).read_text())
    )


def check_sizes():
    counts = Counter(source.parent for source in SOURCES if source.suffix == ".c")
    return "\n".join(
        f"{folder} has {count} C files, and may have {MOST_C_FILES}"
        for folder, count in counts.items()
        if count > MOST_C_FILES
    )


def check_readme_length():
    lines = len((ROOT / "README.md").read_text().splitlines())
    return f"it has {lines} lines, and may have 200" if lines > 200 else None


def check_containers():
    """A container is named by its own file, by those that share its header, and by the table."""
    texts = {source: (ROOT / source).read_text() for source in SOURCES}
    faults = []
    for home, definitions in texts.items():
        header = f'#include "{home.parent.name}/{home.stem}.h"'
        for name in re.findall(r"^const tn_container (tn_\w+) =", definitions, re.MULTILINE):
            faults += [
                f"{source} names {name}; give the rows of tn_container the fact that it needs"
                for source, text in texts.items()
                if source not in (home, Path("src/container/container.c"))
                and not (source.parent == home.parent and header in text)
                and re.search(rf"\b{name}\b", text)
            ]
    return "\n".join(faults)


def lines_that_match(pattern, sources):
    return [
        f"{source}:{number}: {line.strip()}"
        for source in sources
        for number, line in enumerate((ROOT / source).read_text().split("\n"), 1)
        if re.search(pattern, line)
    ]


def check_layouts():
    """Above the layouts, code asks a row for a fact, and never which layout it has."""
    texts = "".join((ROOT / source).read_text() for source in SOURCES)
    rows = re.findall(r"^const tn_(?:layout|witness) (tn_\w+) =", texts, re.MULTILINE)
    manifests = r'TN_TFDS_MANIFEST|layout/tfds\.h|"[\w.*]+\.json"'
    library = [source for source in SOURCES if source.parts[0] == "src"]
    rows_live_in = ("src/layout", "src/manifests", "src/delta", "src/witness")
    above = [source for source in library if row_of(source) not in rows_live_in]
    blind = [
        source for source in above if source.parts[1] in ("check", "index", "inventory", "plan")
    ]
    faults = lines_that_match(r"layout(->name)? [!=]= |tn_equal\([^)]*layout->name", library)
    faults += lines_that_match(rf"\b({'|'.join(rows)})\b", above)
    return "\n".join(faults + lines_that_match(manifests, blind))


def check_messages():
    """Rewording a message or a hint must not change what the library does."""
    text = r"tfdsname_error_(hint|message)\("
    steering = rf"(g_str_has_\w+|strn?cmp|tn_equal)\({text}|(&&|\|\|) !?{text}|bool \w+ = .*{text}"
    return "\n".join(lines_that_match(steering, [s for s in SOURCES if s.parts[0] == "src"]))


def check_terms():
    """Only the table names the command's flags, and messages name only what the table has."""
    table = Path("src/base/terms.c")
    library = [s for s in SOURCES if s.parts[0] == "src" and s != table]
    string = r'"((?:[^"\\\n]|\\.)*)"'
    commands = "|".join(s.stem for s in SOURCES if s.match("cli/commands/*.c"))
    flag = rf"(?<![\w-])--(?!sparse|sort=)[a-z]|tfdsname ({commands}|undo)\b"  # but for tar's
    faults, used = [], set()
    for source in library:
        code = re.sub(
            r"""/\*.*?\*/|'\\?"'|"\s*\n\s*\"""", "", (ROOT / source).read_text(), flags=re.S
        )
        for text in re.findall(string, code):
            used.update(re.findall(r"(?<!/){([a-z][^{}:]*)}", text))
            is_for_rclone = row_of(source) == "src/rclone" and " " not in text
            if re.search(flag, text) and not is_for_rclone:
                faults.append(f"{source} names a flag or command; use a term of {table}: {text}")
    rows = re.findall(
        r'^    {(".*?)},$(?=\n(?:    [{/]|}))', (ROOT / table).read_text(), re.M | re.S
    )
    terms = {name: words for name, *words in (re.findall(string, row) for row in rows)}
    faults += [f"{{{name}}} is unknown or unused" for name in sorted(used ^ terms.keys())]
    headers = "".join(path.read_text() for path in ROOT.glob("include/tfdsname/*.h"))
    declared = set(re.findall(r"\w+", headers))
    for name, words in terms.items():
        if len(words) < 3 or any(re.findall("%.", w) != re.findall("%.", name) for w in words):
            faults.append(f"{{{name}}} needs words for each audience, with its conversions")
        if unknown := set(re.findall(r"(?i)tfdsname_\w+", words[0])) - declared:
            faults.append(f"{{{name}}} invents {unknown}")
    # As a %s, a message would reach every audience in C's words.
    quoting = [s for s in library if row_of(s) != "src/python" and s.name != "error.c"]
    flattened = r"(?<!strstr\()tfdsname_error_(message|hint)\("
    faults += [f"{line}: quote it with %p" for line in lines_that_match(flattened, quoting)]
    return "\n".join(faults)


def check_symbols():
    homes, needs = {}, {}
    for source in SOURCES:
        # The Python extension is compiled and linked in one step, and leaves no objects.
        if source.suffix != ".c" or row_of(source) == "src/python":
            continue
        done = run(["nm", "-gP", BUILD / source.with_suffix(".o")], ROOT, None)
        if done.returncode:
            return done.stdout
        symbols = [line.split()[:2] for line in done.stdout.splitlines()]
        needs[source] = [name for name, kind in symbols if kind in "Uvw"]
        homes.update({name: source for name, kind in symbols if kind not in "Uvw"})
    graph = {
        source: {homes[name]: name for name in names if name in homes}
        for source, names in needs.items()
    }
    faults = []
    while circle := find_circle(graph):
        faults.append("a circle:")
        for user, used in zip(circle, circle[1:]):  # noqa: RUF007 (Debian 11 has Python 3.9)
            faults.append(f"    {user} uses {graph[user][used]} of {used}")
        del graph[circle[0]][circle[1]]
    return "\n".join(faults)


finish(
    "structure",
    [
        ("the top level", check_top_level),
        ("the README's table", check_table),
        ("the README's length", check_readme_length),
        ("includes", check_includes),
        ("the modules that read", check_reading_modules),
        ("the Python modules", check_python_modules),
        ("the JSON library", check_json_library),
        ("folder sizes", check_sizes),
        ("containers", check_containers),
        ("layouts", check_layouts),
        ("messages", check_messages),
        ("terms", check_terms),
        ("symbols", check_symbols),
    ],
)
