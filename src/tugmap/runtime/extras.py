"""Optional packages."""

import sys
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


def is_a(value: object, module: str, *classes: str) -> bool:
    """Test for another library's class without importing it: its instances exist only once it is imported."""
    library = sys.modules.get(module)
    return isinstance(value, tuple(getattr(library, name) for name in classes if hasattr(library, name)))
