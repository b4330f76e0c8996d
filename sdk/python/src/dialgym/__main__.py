"""`python -m dialgym`: the `dialgym` command in this interpreter, which can load Python plugins."""

import gc
import os
import signal
import sys

from .errors import RuntimeUnavailable
from .native import import_native
from .plugins import failures, global_state
from .torch_package import find_torch


def main() -> int:
    """Runs the command of `sys.argv`, and returns its exit status."""
    # Signals end the process as they end the executable. Files are replaced atomically, so none is left partial.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # For the child processes of `bench` and `check`.
    os.environ["DIALGYM_PYTHON"] = sys.executable
    os.environb[b"DIALGYM_TORCH"] = find_torch()
    try:
        native = import_native()
    except RuntimeUnavailable as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    failures.prints_tracebacks = True
    sys.stdout = sys.stderr  # What a plugin prints must not mix with the command's output, which may be JSON.
    gc.freeze()  # Otherwise each collection, and the interpreter's shutdown, traverses every imported module.
    gc.enable()
    with global_state.open_thread_limit_scope():
        return int(native.run_cli([os.fsencode(argument) for argument in sys.argv[1:]]))


if __name__ == "__main__":
    sys.exit(main())
