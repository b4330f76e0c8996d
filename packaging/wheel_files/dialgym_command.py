"""The `dialgym` command of the wheel. It is outside the package, because importing that imports Gymnasium."""

import importlib.util
import os
import signal
import sys


def main() -> None:
    """Replace this process with the native executable."""
    if not os.environ.get("DIALGYM_PYTHON"):
        os.environ["DIALGYM_PYTHON"] = sys.executable
    torch = importlib.util.find_spec("torch")
    os.environ["DIALGYM_TORCH"] = torch.origin if torch and torch.origin else ""
    # Python ignores these signals, and the executable would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    executable = __file__.removesuffix("dialgym_command.py") + "dialgym/bin/dialgym"
    os.execv(executable, [executable, *sys.argv[1:]])
