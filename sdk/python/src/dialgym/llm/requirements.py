"""The check that an optional dependency is installed."""

import importlib.util


def require_extra(feature: str, module_name: str, extra: str) -> None:
    if importlib.util.find_spec(module_name) is None:
        message = f"{feature} needs the package {module_name}, which is not installed; install dialgym[{extra}]"
        raise ModuleNotFoundError(message, name=module_name)
