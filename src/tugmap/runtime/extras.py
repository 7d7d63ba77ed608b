"""Optional packages."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say which line installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"This needs {module}. Install it with: pip install {module.partition('.')[0]}"
            f" (or tugmap's '{extra}' extra)"
        ) from error
