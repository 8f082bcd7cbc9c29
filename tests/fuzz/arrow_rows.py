"""Input: an Arrow file or stream. Its rows, cut out one by one, must be those that pyarrow reads.

This is a libFuzzer target through Atheris, for the parsers in the Python package.
"""

import os
import sys
import tempfile

import atheris

with atheris.instrument_imports(include=["tfdsname"]):
    from tfdsname import Code, Error, _ipc, _ranges, _storage, _table_columns, _tables

MOST_ROWS = 12
MOST_VALUES = 10_000  # as an array of nulls can have any length, in no bytes
# It has no name to leave behind, as libFuzzer exits without Python's clean-up.
FILE = tempfile.TemporaryFile()  # noqa: SIM115
PATH = f"/proc/self/fd/{FILE.fileno()}"
STORAGE = _storage.Storage(None)


def count(data):
    batches = _ipc.batches_of_file if data.startswith(_ipc.MAGIC) else _ipc.batches_of_stream
    with _ranges.File(PATH, STORAGE) as file:
        try:
            found = list(batches(file))
            nodes = [node for batch in found for node in _ipc.body_of(file, batch).nodes]
        except _tables._DAMAGE:
            return None
    is_small = all(length <= MOST_VALUES for length, _ in nodes)
    return sum(batch.rows for batch in found) if is_small else None


def attempt(read, *arguments):
    """As text, in which a NaN equals itself. None for damage."""
    try:
        return repr(read(*arguments))
    except Error as error:
        assert error.code in (Code.DAMAGED, Code.LIMIT), error
        return None


def compare(examples, columns):
    tables = _tables.Tables("arrow", STORAGE, _table_columns.TableColumns(None, columns))
    file = _table_columns.TableFile(PATH, examples, 0, 0)
    if not attempt(tables.know, file):
        return []
    for number in range(min(examples, MOST_ROWS)):
        cut = attempt(tables.read_one, file, number)
        whole = attempt(lambda at: tables.read(file, at, 1)[0], number)
        assert None in (cut, whole) or cut == whole, (number, cut, whole)
    return tables.know(file).layout.names


def try_input(data):
    os.pwrite(FILE.fileno(), data, 0)
    os.ftruncate(FILE.fileno(), len(data))
    if (examples := count(data)) is not None and (names := compare(examples, None)):
        compare(examples, (names[len(data) % len(names)],))


atheris.Setup(sys.argv, try_input)
atheris.Fuzz()
