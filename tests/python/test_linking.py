"""Two copies of protobuf or gRPC crash a process, and users import `onnx` beside Keener."""

import subprocess

import pytest
from command import COMMAND

from keener import _engine


@pytest.mark.parametrize("library", ["libgrpc", "libprotobuf", "libabsl"])
def test_only_the_command_links_it(library):
    def links(file):
        return library in subprocess.check_output(["ldd", file], text=True)

    assert links(COMMAND)
    assert not links(_engine.__file__)


def test_the_module_loads_libcurl_only_for_a_card():
    assert "libcurl" not in subprocess.check_output(["ldd", _engine.__file__], text=True)
