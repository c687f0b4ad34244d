#!python
"""The wheel's `keener`: starts the program, which auditwheel has moved next to its libraries.

auditwheel's own script does not find it after `pip install --user`, and leaves the signals that
Python ignores ignored, for every job that `bind` or `profile` starts.
"""

import importlib.util
import os
import signal
import sys

package = importlib.util.find_spec("keener")
if package is None or package.origin is None:
    sys.exit("keener: its Python package is missing; install the wheel again")
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(package.origin), "../keener.scripts/keener"), sys.argv)
