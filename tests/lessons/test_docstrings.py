import inspect
from functools import cached_property

import tugmap as tm
from tugmap.view.widget import View


def public_names():
    """The package's names, those of its namespaces, and the members that tugmap gives their classes."""
    found = {"View": View}
    for namespace in (tm, tm.metrics, tm.plots, tm.datasets):
        found |= {f"{namespace.__name__}.{name}": getattr(namespace, name) for name in namespace.__all__}
    for title, value in list(found.items()):
        # In reverse, so that a member hides the one that it overrides.
        for owner in reversed(getattr(value, "__mro__", ())):
            if owner.__module__.startswith("tugmap."):
                found |= {
                    f"{title}.{name}": getattr(value, name)
                    for name, member in vars(owner).items()
                    if not name.startswith("_")
                    and (inspect.isroutine(member) or isinstance(member, property | cached_property))
                }
    return found


def has_docstring(value):
    text = (value.__doc__ or "").strip()
    return bool(text) and not text.startswith(f"{getattr(value, '__name__', '')}(")  # what a dataclass makes up


def test_every_public_name_has_a_docstring():
    names = public_names()
    assert {"tugmap.watch", "tugmap.Run.start", "tugmap.plots.Chart.save", "View.run"} <= names.keys()
    assert [name for name, value in names.items() if not has_docstring(value)] == []
