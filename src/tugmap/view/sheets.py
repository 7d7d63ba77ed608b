"""Answers as the side panel shows them: sentences, fields, and lists whose lines can be clicked."""

from typing import Any

from tugmap.analysis.check import Evidence
from tugmap.analysis.explain import Explanation
from tugmap.analysis.find import Matches, around_match
from tugmap.analysis.neighbors import Neighborhood
from tugmap.view.frames import Message
from tugmap.view.text import cut


def sheet(title: str, sentences: list[str], **parts: Any) -> Message:
    """A sheet with only the given parts."""
    empty: Message = {"working": False, "failed": False, "row": None, "lists": []}
    return {"title": cut(title), "sentences": [cut(sentence, 600) for sentence in sentences], **empty, **parts}


def of_matches(matches: Matches) -> Message:
    """A click on a match reads it."""
    lines = [
        _row_line(row, text, 0) | {"match": around_match(cut(match, 300), matches.query)}
        for row, text, match in matches.first.itertuples(index=False)
    ]
    return sheet("", matches.summary(), lists=[_listing("", lines)] if lines else [])


def of_neighborhood(found: Neighborhood, row: Message, panel: int) -> Message:
    """`row` describes the row itself. A click on a neighbour reads that."""

    def listing(title: str, table: Any, flag: str) -> Message:
        lines = [
            _row_line(each["row"], each["text"], panel) | {"flag": flag if each[flag] else None}
            for each in table.to_dict("records")
        ]
        return _listing(title, lines)

    lists = [listing("In the data", found.true, "torn"), listing("On the map", found.on_map, "false")]
    return sheet(row["title"], found.summary()[1:], row=row, lists=lists)


def of_evidence(evidence: Evidence) -> Message:
    """Evidence, and no verdict."""
    leads = [_line(each["name"], f"{each['share']:.1%}") for each in evidence.leads.to_dict("records")]
    return sheet("Check", evidence.summary(), lists=[_listing(title, leads) for title in evidence.tables() if leads])


def of_explanation(explanation: Explanation) -> Message:
    """A click on a feature colours the map by it."""
    tables = {title: table for title, table in explanation.tables().items() if len(table)}
    greatest = max((table["effect"].abs().max() for table in tables.values()), default=1)

    def line(feature: str, effect: float) -> Message:
        command = {"type": "show_feature", "name": cut(feature, 10_000)}
        return _line(feature, f"{effect:+.1f}") | {"bar": float(effect / greatest), "command": command}

    lists = [_listing(title, list(map(line, table["feature"], table["effect"]))) for title, table in tables.items()]
    return sheet("Explain", explanation.summary(), lists=lists)


def _listing(title: str, lines: list[Message]) -> Message:
    return {"title": cut(title), "lines": lines}


def _line(text: str, figure: str = "") -> Message:
    return {"text": cut(text, 200), "figure": figure, "bar": None, "flag": None, "picture": None, "command": None}


def _row_line(row: int, text: str, panel: int) -> Message:
    return _line(text or f"row {row}") | {"command": {"type": "read", "panel": panel, "row": int(row)}}
