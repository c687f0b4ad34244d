"""These tests run in a network namespace of their own, which `make test-deploy` gives them.

They listen on fixed ports and on every address, and Ray looks for a cloud's metadata service.
"""

import socket
import subprocess

import pytest

pytest.register_assert_rewrite("command")


@pytest.fixture(scope="session", autouse=True)
def own_network():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("run these tests with `make test-deploy`", returncode=1)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


@pytest.fixture(autouse=True)
def always_in_scratch_folder(in_scratch_folder):
    """Every test here gets one, without asking."""
