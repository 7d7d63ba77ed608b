"""The sentences of notes and errors."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, SupportsInt


def counted(count: SupportsInt, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{int(count):,} {noun}" + ("" if int(count) == 1 else "s")


def listed(items: Iterable[object], most: int = 6) -> str:
    """Join the first few items, and count the rest."""
    items = list(items)
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def told_apart(names: Iterable[str]) -> list[str]:
    """Put a count after each name that came before: "gene", "gene (2)"."""
    names = list(names)
    taken, seen = set(names), Counter[str]()
    if len(taken) == len(names):
        return names
    for place, name in enumerate(names):
        seen[name] += 1
        while seen[name] > 1 and names[place] in taken:
            names[place] = f"{name} ({seen[name]})"
            seen[name] += names[place] in taken
        taken.add(names[place])
    return names


def unknown(what: str, name: object, choices: Sequence[str]) -> ValueError:
    """Return the error for a name that is not among the choices, with the likeliest ones."""
    message = f"There is no {what} {name!r}."
    if close := get_close_matches(str(name), choices):
        message += f" Did you mean {' or '.join(map(repr, close))}?"
    return ValueError(f"{message} Choose from: {listed(choices, 30)}." if choices else message)


def takes(given: Mapping[str, Any], form: str, *names: str) -> None:
    """Refuse a setting that this form of input would ignore. Asking for what happens anyway is fine."""
    for name, value in given.items():
        idle = name in ("reduce", "scale", "missing") and (value is None or value is False or value == "error")
        if name not in (*names, "id") and not idle:
            raise ValueError(f"{name}= does not apply to {form}. It takes: {', '.join([*names, 'id'])}.")
