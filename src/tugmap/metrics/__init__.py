"""What a map keeps of its data, overall and per point. `tm.score` gives the usual ones together."""

import lazy_loader

# A run needs only the probe, so the rest is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
