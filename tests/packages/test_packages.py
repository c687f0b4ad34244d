"""Each kind of package runs a model, away from the checkout. `make test-packages` builds them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from command import DEMO_MODEL, PROJECT
from manual import scores_from_cpp

BLANK = np.zeros((1, 1, 28, 28), np.float32)
# What the manylinux platforms promise to have.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|gcc_s|m|pthread|resolv|rt|stdc\+\+|z))\.so.*")
FROM_PYTHON = """
import keener, numpy, sys
assert keener.__file__.startswith(sys.prefix)
session = keener.InferenceSession("model.onnx")
print(session.run(None, {"image": numpy.load("x.npy")})[0][0].tolist())
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    # For ccache, which would otherwise follow the tests' own XDG_CACHE_HOME and start cold.
    monkeypatch.delenv("XDG_CACHE_HOME")
    shutil.copy(DEMO_MODEL, "model.onnx")
    np.save("x.npy", BLANK)


@pytest.fixture(scope="module")
def expected():
    scores = onnxruntime.InferenceSession(DEMO_MODEL).run(None, {"image": BLANK})[0]
    return pytest.approx(scores[0].tolist(), abs=1e-4)


def output_of(*command):
    return subprocess.check_output(command, text=True)


def built(pattern):
    (file,) = (PROJECT / "dist").glob(pattern)
    return file


def scores_from_command(command):
    assert re.fullmatch(r"keener [0-9.]+\n", output_of(command, "--version"))
    report = json.loads(output_of(command, "run", "model.onnx", "-i", "x.npy", "--json"))
    return report["outputs"][0]["values"]


def check_in_new_environment(requirement, expected):
    subprocess.run([sys.executable, "-m", "venv", "venv"], check=True)
    subprocess.run(["venv/bin/pip", "install", "--quiet", requirement], check=True)
    assert json.loads(output_of("venv/bin/python", "-c", FROM_PYTHON)) == expected
    assert scores_from_command("venv/bin/keener") == expected
    # A job must not inherit what an interpreter on the way chose to ignore.
    ignored = ("grep", "SigIgn", "/proc/self/status")
    assert output_of("venv/bin/keener", "bind", "--", *ignored) == output_of(*ignored)


def test_the_wheel(expected):
    check_in_new_environment(built("keener-*-manylinux*.whl"), expected)
    files = [path for path in Path("venv").rglob("*") if "keener" in str(path) and path.is_file()]
    programs = [
        path
        for path in files
        if path.read_bytes().startswith(b"\x7fELF") and path.parent.name != "keener.libs"
    ]
    assert len(programs) == 2
    for program in programs:
        for name, place in re.findall(r"(\S+) => (\S+)", output_of("ldd", program.absolute())):
            assert SYSTEM_LIBRARY.fullmatch(name) or place.startswith(os.getcwd()), program


def test_pip_install_from_git(expected):
    """From a repository of the working tree, so that it tests what is not yet committed too."""
    git = ["git", "--git-dir", Path("clone/.git").absolute(), "--work-tree", PROJECT]
    subprocess.run(["git", "init", "--quiet", "clone"], check=True)
    subprocess.run([*git, "add", "--all"], check=True)
    author = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    subprocess.run([*git, *author, "commit", "--quiet", "--message=test"], check=True)
    check_in_new_environment(f"git+{Path('clone').absolute().as_uri()}", expected)


@pytest.fixture
def prefix():
    """The Debian package, unpacked. `make test-bare` installs it."""
    subprocess.run(["dpkg-deb", "--extract", built("keener_*.deb"), "root"], check=True)
    return Path("root/usr").absolute()


def test_the_debian_package(prefix, expected):
    assert scores_from_command(prefix / "bin/keener") == expected
    assert "libgrpc++" in output_of("dpkg-deb", "--field", built("keener_*.deb"), "Depends")
    for shell, file in {
        "bash": "bash-completion/completions/keener",
        "zsh": "zsh/vendor-completions/_keener",
        "fish": "fish/vendor_completions.d/keener.fish",
    }.items():
        script = output_of(prefix / "bin/keener", "completion", shell)
        assert (prefix / "share" / file).read_text() == script


def test_find_package(tmp_path, prefix, expected):
    assert scores_from_cpp(tmp_path, prefix, "model.onnx") == expected
