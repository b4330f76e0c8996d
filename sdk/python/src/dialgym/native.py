"""Access to the extension module, which a client of a server does not need."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from types import ModuleType

from .errors import RuntimeUnavailable


def import_native() -> ModuleType:
    """Returns `dialgym._native`, or raises RuntimeUnavailable."""
    try:
        return importlib.import_module("._native", __package__)
    except ImportError as error:
        raise RuntimeUnavailable(
            f"dialgym's runtime is not available ({error}). On Linux for x86-64, `pip install` the wheel that "
            "`./dev package` builds, or the repository's git+URL. Or pass the address of a running `dialgym serve`."
        ) from error


@contextlib.contextmanager
def preserve_torch_thread_count() -> Iterator[None]:
    """Restores PyTorch's thread count, which a LibTorch plugin shares and sets when it is created."""
    with contextlib.ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
        yield
