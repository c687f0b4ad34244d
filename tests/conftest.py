"""Keeps every test away from the user's bank, caches, certificates and records of bindings."""

import itertools
import os
from pathlib import Path

import pytest

# PoCL's own cache is keyed by content, and saves most of the time that OpenCL's tests take.
os.environ.setdefault("POCL_CACHE_DIR", str(Path.home() / ".cache" / "keener-tests-pocl"))


def use_folders_under(root, patch):
    patch.setenv("TUNE_BANK_PATH", str(root / "bank"))
    patch.setenv("XDG_CACHE_HOME", str(root / "cache"))
    patch.setenv("XDG_CONFIG_HOME", str(root / "config"))
    patch.setenv("XDG_STATE_HOME", str(root / "state"))


@pytest.fixture(scope="session", autouse=True)
def fresh_folders(tmp_path_factory):
    """Keeps wider fixtures out of the user's bank and certificates, and names folders for tests."""
    root = tmp_path_factory.mktemp("own")
    with pytest.MonkeyPatch.context() as patch:
        use_folders_under(root, patch)
        yield (root / str(number) for number in itertools.count())


@pytest.fixture(autouse=True)
def own_folders(fresh_folders, monkeypatch):
    """Each test starts with no bank and no certificates."""
    use_folders_under(next(fresh_folders), monkeypatch)


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
