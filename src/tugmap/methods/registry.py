"""The methods by name, and the check of a call's settings against the one it names."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tugmap.graph.affinities import checked_affinity
from tugmap.methods.closed_form import EIGENMAPS, ISOMAP, LLE, PCA, AxesDials, ComponentSettings
from tugmap.methods.fdp_mds import FDP_MDS, FDPDials, FDPSettings
from tugmap.methods.forceatlas2 import FORCEATLAS2
from tugmap.methods.mds import MDS
from tugmap.methods.method import Method
from tugmap.methods.pacmap import PACMAP
from tugmap.methods.tethering import TetherSettings
from tugmap.methods.tsne import SNE, TSNE, TSNEDials, TSNESettings
from tugmap.methods.umap import UMAP, UMAPDials, UMAPSettings
from tugmap.settings import DATA_SETTINGS, RUN_SETTINGS, Config, RunSettings, Setting, reject_unknown

METHODS: dict[str, Method] = {
    method.name: method for method in (TSNE, SNE, UMAP, FORCEATLAS2, PACMAP, FDP_MDS, MDS, ISOMAP, LLE, EIGENMAPS, PCA)
}


class LiveSettings(TSNEDials, UMAPDials, TetherSettings, FDPDials, AxesDials, total=False):
    """For type checkers: the built-in settings that can be changed between two steps."""


class Settings(TSNESettings, UMAPSettings, FDPSettings, ComponentSettings, RunSettings, total=False):
    """For type checkers: the built-in keywords of `watch`, `compare`, `embed` and `Run`."""


def all_settings() -> dict[str, Setting]:
    """The settings of every method. Their help says which methods take them, and where a default differs."""
    found = {"method": RUN_SETTINGS["method"]}
    for name in dict.fromkeys(name for method in METHODS.values() for name in method.settings):
        takers = [method for method in METHODS.values() if name in method.settings]
        setting = takers[0].settings[name]
        labels = (f"{each.name} ({each.defaults[name]!r})" if name in each.defaults else each.name for each in takers)
        found[name] = replace(setting, doc=f"{setting.doc} For {', '.join(labels)}.")
    return found | {name: RUN_SETTINGS[name] for name in ("seed", "threads")} | RUN_SETTINGS


def find_method(name: Any = None) -> Method:
    """The method of that name or title, in any case, or a ValueError that lists them. None is the default one."""
    wanted = RUN_SETTINGS["method"].default if name is None else name
    if isinstance(wanted, str):
        for method in METHODS.values():
            if _plain(wanted) in (_plain(method.name), _plain(method.label)):
                return METHODS.get(wanted, method)
    raise ValueError(f"There is no method {name!r}. The methods are: {', '.join(METHODS)}.")


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).casefold()


def check_settings(settings: Mapping[str, Any], method: Method | None = None) -> Config:
    """All the settings of a call: those given, checked, and the method's defaults for the rest and for None."""
    method = method or find_method(settings.get("method"))
    reject_unknown(settings, method.uses, method.label)
    given = {name: value for name, value in settings.items() if value is not None or name in DATA_SETTINGS}
    checked = method.checked(method.default_settings(), {**given, "method": method.name})
    return checked.changed(**checked_affinity(given, checked)) if "affinity" in checked else checked
