"""The methods by name, and the check of a call's settings against the one it names."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from tugmap.graph.affinities import checked_affinity
from tugmap.methods.method import Method
from tugmap.settings import DATA_SETTINGS, RULES, Config, reject_unknown

_REGISTERED = (
    "tsne:TSNE",
    "tsne:SNE",
    "umap:UMAP",
    "forceatlas2:FORCEATLAS2",
    "pacmap:PACMAP",
    "fdp_mds:FDP_MDS",
    "mds:MDS",
    "manifolds:ISOMAP",
    "manifolds:LLE",
    "closed:EIGENMAPS",
    "closed:PCA",
)
METHODS: dict[str, Method] = {
    method.name: method for method in (resolve_name(f"{__package__}.{place}") for place in _REGISTERED)
}


def find_method(name: Any) -> Method:
    """The method of that name, or a ValueError that lists them."""
    if not isinstance(name, str) or name not in METHODS:
        raise ValueError(f"There is no method {name!r}. The methods are: {', '.join(METHODS)}.")
    return METHODS[name]


def check_settings(settings: Mapping[str, Any], method: Method | None = None) -> Config:
    """All the settings of a call: those given, checked, and the method's defaults for the rest."""
    method = method or find_method(settings.get("method", RULES["method"].default))
    reject_unknown(settings, method.uses, method.label)
    given = {name: value for name, value in settings.items() if value is not None or name in DATA_SETTINGS}
    checked = method.default_settings().changed(**{**given, "method": method.name})
    return check_together(checked.changed(**checked_affinity(given, checked)) if "affinity" in checked else checked)


def check_together(settings: Config) -> Config:
    """Check the settings that limit one another."""
    if "axes" in settings and max(settings.axes) >= settings.dims:
        raise ValueError(f"axes count from 0, so with dims={settings.dims} they cannot be {settings.axes}.")
    return settings
