"""The `gpsmooth` command that the wheel installs."""

import signal
import sys

from gpsmooth import _native


def main() -> int:
    # Python's own handler would wait for the run to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.execute(sys.argv)
