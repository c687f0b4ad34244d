"""Finds the build under test: build/release, unless PYTHONPATH and KEENER_COMMAND say otherwise."""

import signal
import sys

import pytest

pytest.register_assert_rewrite("command")

from command import BUILD  # noqa: E402

sys.path.append(str(BUILD / "python"))
# A shell starts a background job with Ctrl-C ignored, and its children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
