"""The sentences of notes and errors."""

import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import SupportsInt


class Description(str):
    """A note that says what the data is, where other notes say what was left out, filled or rescaled."""


class DataWarning(UserWarning):
    """Something in the data was left out, filled or rescaled."""


def warn_of_changes(notes: Iterable[str]) -> None:
    """Say the notes that report a change, in one warning at the user's line, each time that line runs."""
    if not (changes := [note for note in notes if not isinstance(note, Description)]):
        return
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "tugmap":
        frame = frame.f_back
    place = frame.f_code.co_filename, frame.f_lineno, frame.f_globals.get("__name__")
    warnings.warn_explicit("; ".join(changes), DataWarning, *place)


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
