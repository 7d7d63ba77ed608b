"""Watch a 2-D map of high-dimensional data form, live, in a notebook."""

import lazy_loader

__version__ = "0.1.0"

# Names are declared in __init__.pyi and imported on first use, so that `import tugmap` is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
