import shutil
import signal
from pathlib import Path

import pytest

# A shell starts background jobs with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_a_copy_of_the_data(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent.parent / "data/written", tmp_path / "written")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TFDS_DATA_DIR", "written")


@pytest.fixture(autouse=True)
def no_retries(monkeypatch):
    monkeypatch.setenv("TFDSNAME_RETRY_SECONDS", "0")
